"""What the property tests share."""

from hypothesis import settings
from hypothesis import strategies as st

from mxref_conformance import model

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


def made_of(*ingredients, max_size):
    return st.lists(st.sampled_from(ingredients), max_size=max_size).map(b"".join)


def asking(answer):
    """A function that gives the error code of an op, or None, and what the op delivered."""

    def ask(op, **args):
        reply = answer({"op": op, "args": args})
        return reply.get("error"), reply.get("ok", reply.get("partial", {}))

    return ask


ask_model = asking(model.answer)
