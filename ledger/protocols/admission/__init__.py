"""The rules of a registry: its policy, submissions, results and history (SPEC.md, "Registries")."""
