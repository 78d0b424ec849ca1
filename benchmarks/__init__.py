"""`make bench`: our programs beside their peers, as whole processes. See docs/performance.md."""
