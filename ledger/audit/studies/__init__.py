"""Studies and lineages as folders: filling them, and checking them."""
