"""The `.gcbundle` container: one exact tar stream inside independently inflatable gzip blocks."""
