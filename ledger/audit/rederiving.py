"""Deriving a registry's results again from the retained bundles."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from ledger.audit.admission import Rescorers, derive
from ledger.core import records
from ledger.core.errors import UsageError, VerificationError
from ledger.core.findings import Finding, failed, not_checked
from ledger.manifests.folder import FolderTree
from ledger.protocols.admission import layout
from ledger.protocols.admission.policies import read_policy
from ledger.protocols.admission.requests import open_request
from ledger.protocols.admission.results import Result


class Job(msgspec.Struct, frozen=True):
    """One admission: the digests of its result, its submission and the policy in force at its place."""

    position: int
    result: str
    submission: str
    policy: str


class Rederiver:
    def __init__(self, root: Path, registry: str, rescorers: Rescorers) -> None:
        self._root, self._registry, self._rescorers = root.absolute(), registry, rescorers

    def __call__(self, job: Job) -> list[Finding]:
        where = f"entry {job.position}"
        try:
            return list(self._check(job, where))
        except UsageError as error:
            return [failed("admission-unfounded", where, f"its policy cannot be applied: {error.message}")]
        except VerificationError as error:
            causes = "; ".join(f"{f.code} at {f.where}: {f.message}" for f in error.findings[:3])
            return [failed("admission-unfounded", where, f"it should have been refused: {causes}")]

    def _check(self, job: Job, where: str) -> Iterator[Finding]:
        read = FolderTree(self._root).read_if_present
        stored = records.decode(layout.read_object(read, job.result), Result, layout.object_path(job.result))
        request = open_request(layout.read_object(read, job.submission), layout.object_path(job.submission))
        if FolderTree(self._root).file(name := layout.bundle_path(stored.file)) is None:
            yield failed("file-missing", name, "the log names this file, and it is not here")
            return
        bundle, policy = self._root / name, read_policy(read, job.policy)
        derived = derive(request, bundle, policy, self._registry, self._rescorers, stored.rescored)
        differing = [f for f in Result.__struct_fields__ if getattr(stored, f) != getattr(derived.result, f)]
        unchecked = {finding.code for finding in derived.findings if finding.status == "not-checked"}
        if "import-unchecked" in unchecked and differing == ["score_basis"]:
            differing = []  # The operator had an importer that we lack, which is reported below.
        if differing:
            yield failed("result-mismatch", where, f"the bundle gives other {', '.join(differing)}")
        for code in sorted(unchecked):
            yield not_checked("bundle-unchecked", where, f"its bundle reports {code}")
        if stored.rescored and stored.rescored.rescorer not in self._rescorers:
            cause = f"what the rescorer {stored.rescored.rescorer!r} found is the operator's word"
            yield not_checked("rescore-stated", where, cause, "pass it with --rescorer")
