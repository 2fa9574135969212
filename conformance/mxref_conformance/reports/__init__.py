"""The reports. Each module has `render(runs) -> str`; `wording` holds what they all say."""
