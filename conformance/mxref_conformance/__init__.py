"""The mxref conformance suite: the vectors, the spec they cite, and the runner that judges drivers.

`spec` and `vectors` read the suite; `engine.run` judges a driver; `cli` and `plugin` are its two
front ends.
"""
