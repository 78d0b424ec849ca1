"""Thin verifiers of native evidence. Each yields findings about one concern."""
