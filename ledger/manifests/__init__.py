"""Inventories, seals, and the read-only file trees that they describe."""
