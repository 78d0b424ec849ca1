"""ATIF, the Agent Trajectory Interchange Format, v1.0 to v1.8 (docs/atif.md)."""

from typing import TYPE_CHECKING

from ledger.formats.outline import outline

if TYPE_CHECKING:
    from ledger.formats.source import Source
    from ledger.formats.survey import Survey

VERSION = 1

ROOT_IN_FOLDER = "trajectory.json"
_ROOT_KEYS = frozenset(
    {"agent", "continued_trajectory_ref", "extra", "final_metrics", "notes", "session_id", "steps"}
    | {"subagent_trajectories", "trajectory_id"}
)


def recognise(source: "Source") -> str | None:
    return "atif" if declared_version(source, source.entry or ROOT_IN_FOLDER) else None


def survey(source: "Source", found: "Survey") -> None:
    from ledger.formats.atif.lone import survey_trajectory

    survey_trajectory(source, source.entry or ROOT_IN_FOLDER, found)


def declared_version(source: "Source", name: str) -> str | None:
    """The version of ATIF that a file says it has, supported or not."""
    if (member := source.find(name)) is None:
        return None
    head = source.head if name == source.entry else source.peek(name)
    keys = outline(head)
    if keys and keys.keys() <= _ROOT_KEYS and len(head) < member.size <= source.limits.record_bytes:
        keys = outline(source.read(member))  # Another order of keys can put the version anywhere.
    version = keys.get("schema_version")
    if "meta" in keys:  # The first line of the v2.0 draft.
        version = version or outline(head, inside="meta").get("schema_version")
    return version if version and version.startswith("ATIF-") else None
