"""The construct-validity report."""
