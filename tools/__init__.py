"""Generators of the files that the repository keeps: `make generate`."""
