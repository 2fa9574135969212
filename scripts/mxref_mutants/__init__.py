"""Mutation testing of the vectors: `make mutants`. docs/suite.md gives the method."""
