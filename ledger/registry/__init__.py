"""The operator's side of a registry: stores, appending, publishing."""
