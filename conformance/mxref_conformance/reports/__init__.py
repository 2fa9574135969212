"""The reports. Each module has a `render`; `wording` holds what they all say."""
