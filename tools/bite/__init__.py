"""Shows that the checks bite: each is disabled in turn, and some test must notice. `make bite`."""
