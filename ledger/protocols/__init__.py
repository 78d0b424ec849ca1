"""Procedures that are built on the recorder and the bundle."""
