"""Whether a workspace holds anything that is hidden: by its name, or by its content under another name."""

from collections.abc import Collection, Iterator, Mapping

from ledger.core.digests import identity
from ledger.core.findings import Finding, failed
from ledger.core.globs import glob_matches

_EMPTY = identity(b"")


def find_leaks(
    workspace: Mapping[str, str | None], *, names: Collection[str], digests: Collection[str]
) -> Iterator[Finding]:
    """`workspace` has the digest of each file, and None for a link or a device, whose content is unknown.

    Each of `names` is a glob that is matched, whatever the case, against every run of a path's parts.
    """
    globs = [name.casefold().strip("/").split("/") for name in names]
    for path, digest in workspace.items():
        if _is_named(path.casefold().split("/"), globs):
            yield failed("hidden-by-name", path, "the workspace holds this, and its name is a hidden one")
        elif digest is None:
            yield failed("hidden-by-link", path, "a link or a device could lead to anything")
        elif digest in digests and digest != _EMPTY:
            yield failed("hidden-by-digest", path, "it has the content of a hidden file")


def _is_named(parts: list[str], globs: list[list[str]]) -> bool:
    return any(
        all(map(glob_matches, parts[start : start + len(glob)], glob))
        for glob in globs
        for start in range(len(parts) - len(glob) + 1)
    )
