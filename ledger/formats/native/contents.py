"""Composing the checks of native evidence, and keeping what they read."""

from typing import TYPE_CHECKING

import msgspec

from ledger.bundle.reading import BundleTree
from ledger.checks.files import Coverage, check_files, check_nothing_extra
from ledger.checks.seals import read_bound, read_envelope, read_part, require_bound
from ledger.core import dsse, records
from ledger.core.errors import InputError, rejected
from ledger.core.facts import Facts
from ledger.formats.contract import Examination, Subject
from ledger.formats.native import BUNDLE, FOLDER, RUN
from ledger.manifests import layout
from ledger.manifests.inventory import Inventory, ignore_notes
from ledger.manifests.seal import FolderManifest, Seal, open_seal
from ledger.manifests.tree import Tree

if TYPE_CHECKING:
    from ledger.checks.runs import CheckedRun


class Contents(msgspec.Struct):
    """To be believed only if the examination that came with it holds no failure."""

    tree: Tree
    envelope: dsse.Envelope | None = None
    inventory: Inventory | None = None
    prefix: str = ""
    """What stands before each of the inventory's paths in `tree`."""
    run: "CheckedRun | None" = None


def read_contents(subject: Subject, found: Examination) -> Contents:
    """Check everything. The caller closes the tree."""
    if found.format not in (BUNDLE, FOLDER, RUN):
        raise InputError(
            f"{subject.path} is in the format {found.format}, which can be verified but not opened",
            "`ledger import` makes a bundle of a harness's results, and `ledger pack` of any folder",
        )
    if subject.has_file(layout.MANIFEST):
        return _signed_folder(subject, found)
    tree = (
        subject.folder() if subject.is_folder else BundleTree(subject.path, subject.limits, subject.progress)
    )
    try:
        if subject.is_folder and not subject.has_file(layout.SEAL):
            from ledger.formats.native.runs import unsealed_run

            return Contents(tree, run=unsealed_run(Coverage(tree), found))
        return _sealed(Coverage(tree), found)
    except BaseException:
        tree.close()
        raise


def _sealed(coverage: Coverage, found: Examination) -> Contents:
    envelope = read_envelope(coverage, layout.SEAL)
    contents = Contents(coverage.tree, envelope)
    seal = _open_seal(envelope, layout.SEAL, found)
    if seal.run is not None:
        from ledger.formats.native.runs import sealed_run

        contents.run = sealed_run(coverage, seal.run, found)
    elif seal.inventory is not None:
        contents.inventory = read_bound(coverage, layout.INVENTORY, seal.inventory, Inventory, "table_bytes")
        contents.prefix = layout.FILES
        _check_inventory(coverage, contents.inventory, layout.FILES, found)
    return contents


def _signed_folder(subject: Subject, found: Examination) -> Contents:
    data = read_part(Coverage(subject.folder(), listed=False), layout.MANIFEST, "table_bytes")
    manifest = records.decode(data, FolderManifest, layout.MANIFEST)
    seal = _open_seal(manifest.seal, layout.MANIFEST, found)
    if seal.inventory is None:
        raise rejected("record-invalid", layout.MANIFEST, "its seal is that of a run, not of a folder")
    require_bound(layout.MANIFEST, records.encode(manifest.inventory), seal.inventory)
    tree = subject.folder(manifest.inventory.ignore)
    coverage = Coverage(tree)
    coverage.claim(layout.MANIFEST, [])
    _check_inventory(coverage, manifest.inventory, "", found)
    found.findings += ignore_notes(tree, manifest.inventory.ignore)
    return Contents(tree, manifest.seal, manifest.inventory)


def _open_seal(envelope: dsse.Envelope, where: str, found: Examination) -> Seal:
    opened = open_seal(envelope, where)
    found.digest, found.signers = opened.digest, opened.signers
    found.facts["sealed"] = True
    found.findings += records.check_extensions(opened.statement.ext, where)
    return opened.statement


def _check_inventory(coverage: Coverage, inventory: Inventory, prefix: str, found: Examination) -> None:
    found.findings += check_files(coverage, inventory.files, prefix)
    found.findings += check_nothing_extra(coverage)
    found.facts |= Facts(files=len(inventory.files), bytes=sum(entry.size for entry in inventory.files))
