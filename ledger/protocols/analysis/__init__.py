"""Measures of a run, statistics over them, and ranking."""
