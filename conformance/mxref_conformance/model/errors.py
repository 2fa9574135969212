"""How an operation of the model says no."""


class Refusal(Exception):
    """An error that the specification prescribes, with one of the protocol's nine codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
