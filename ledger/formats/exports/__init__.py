"""Writing checked evidence in the formats of other systems (docs/exports.md)."""
