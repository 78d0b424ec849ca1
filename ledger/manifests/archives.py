"""A folder that someone zipped or tarred, as the `Tree` that the folder would be."""

import contextlib
import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import BinaryIO

from msgspec.structs import replace

from ledger.core.digests import Chunk
from ledger.core.durable import StrPath
from ledger.core.errors import rejected
from ledger.core.limits import Limits
from ledger.manifests.compressed import decompressed
from ledger.manifests.names import composed, is_litter, name_problem
from ledger.manifests.streams import read_at
from ledger.manifests.tar_tree import TarTree, is_tar
from ledger.manifests.tree import Member, Tree
from ledger.manifests.zip_directory import END_MAGIC, LOCAL_MAGIC
from ledger.manifests.zip_tree import ZipTree


def open_archive(path: StrPath, limits: Limits) -> Tree | None:
    """The files of a zip or a tar (plain, gzip, bzip2 or xz), or None if the file is neither.

    The folder that holds them all is left out of their names. Raises `VerificationError` for damage
    and for names that are unsafe or repeated, and `InputError` for what is too large or not supported.
    """
    where = os.path.basename(path)
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(open(path, "rb"))
        if (found := _contents(stream, where, limits)) is None:
            return None
        archive, listing = found
        return _Folder(archive, _without_top(_safely_named(listing, where)), stack.pop_all())


def _contents(stream: BinaryIO, where: str, limits: Limits) -> tuple[Tree, list[Member]] | None:
    read = read_at(stream)
    if read(0, 4) in (LOCAL_MAGIC, END_MAGIC):
        zipped = ZipTree(stream, where, limits)
        return zipped, list(_with_slashes(zipped))
    read = decompressed(read, where, limits) or read
    if not is_tar(read):
        return None
    tarred = TarTree(read, where, limits)
    return tarred, tarred.listing


def _with_slashes(zipped: ZipTree) -> Iterator[Member]:
    """Windows PowerShell writes backslashes between the parts of a name."""
    for member in zipped.listing:
        if zipped.entries[member.mark].mode is not None:
            yield member
        elif not member.name.endswith("\\"):
            yield replace(member, name=member.name.replace("\\", "/"))


def _safely_named(listing: Iterable[Member], where: str) -> dict[str, Member]:
    named: dict[str, Member] = {}
    for member in listing:
        name = "/".join(part for part in member.name.split("/") if part != ".")
        if problem := name_problem(name):
            raise rejected("archive-damaged", where, f"the name {member.name[:200]!r} {problem}")
        if name in named:
            raise rejected("archive-damaged", where, f"two members have the name {name!r}")
        if not name.startswith("__MACOSX/"):
            named[name] = member
    return named


def _without_top(named: dict[str, Member]) -> dict[str, Member]:
    """Only a file manager's litter can lie outside the top folder, and that is dropped."""
    folders = {posixpath.dirname(name) for name in named if not is_litter(name)}
    top = posixpath.join(posixpath.commonpath(list(folders) or [""]), "")
    inside = (
        replace(member, name=name[len(top) :]) for name, member in named.items() if name.startswith(top)
    )
    return {member.name: member for member in inside}


class _Folder(Tree):
    def __init__(self, archive: Tree, named: dict[str, Member], held: contextlib.ExitStack) -> None:
        self.limits = archive.limits
        self._archive, self._named, self._held = archive, named, held

    def find(self, name: str) -> Member | None:
        return self._named.get(name) or self._by_composed_name.get(composed(name))

    def members(self) -> Iterable[Member]:
        return self._named.values()

    def open(self, member: Member) -> BinaryIO:
        return self._archive.open(member)

    def chunks(self, member: Member) -> Iterator[Chunk]:
        return self._archive.chunks(member)

    def close(self) -> None:
        self._held.close()

    @cached_property
    def _by_composed_name(self) -> dict[str, Member]:
        return {composed(name): member for name, member in self._named.items() if not name.isascii()}
