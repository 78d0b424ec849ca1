"""Bytes, digests, keys and signatures. Nothing here knows what a run or a bundle is."""
