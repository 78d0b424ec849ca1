"""`pack`: any folder as a signed bundle."""

from collections.abc import Iterable
from pathlib import Path

from ledger.bundle.writing import Part, write_bundle
from ledger.core import records
from ledger.core.digests import Algorithm
from ledger.core.durable import StrPath
from ledger.core.limits import DEFAULT_LIMITS, Limits
from ledger.manifests import layout
from ledger.manifests.seal import Keys, Signed, as_signed
from ledger.manifests.signing import sign_files
from ledger.manifests.tree import Progress


def pack(
    folder: StrPath,
    output: StrPath,
    *,
    key: Keys,
    digest: Algorithm = "sha256",
    ignore: Iterable[str] = (),
    follow_links: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
) -> Signed:
    """Sign the files of `folder`, and write them with the seal to the bundle `output`.

    Only names and content are kept: no times, modes, owners or empty folders.
    """
    # Each file is read twice: once for the seal, which comes first in the bundle, and once to copy it.
    both_passes = (lambda done, total: progress(done, 2 * total)) if progress else None
    signed = sign_files(folder, Path(output), key, digest, ignore, follow_links, limits, both_passes)
    members = {member.name: member for member in signed.tree.members()}
    parts = [
        Part.of(layout.SEAL, records.encode(signed.manifest.seal)),
        Part.of(layout.INVENTORY, records.encode(signed.manifest.inventory)),
    ]
    parts += [
        Part(layout.FILES + entry.path, entry.size, signed.tree.unchanging_chunks(members[entry.path]))
        for entry in signed.manifest.inventory.files
    ]
    write_bundle(output, parts)
    return as_signed(output, signed.manifest.seal, signed.notes)
