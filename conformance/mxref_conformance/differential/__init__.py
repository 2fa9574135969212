"""Differential mode: random scenarios, with the Python model as the judge of each."""
