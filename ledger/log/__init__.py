"""The append-only log: one line per event, each entry a leaf of a Merkle tree."""
