"""An imported run must be exactly what its originals give when they are read again."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

import msgspec

from ledger.checks.runs import CheckedRun
from ledger.core.commitments import commit
from ledger.core.decimals import format_ratio
from ledger.core.digests import Chunk
from ledger.core.errors import InputError, UsageError, VerificationError, rejected
from ledger.core.facts import Facts
from ledger.core.findings import Finding, failures, not_checked, note
from ledger.formats import harnesses
from ledger.formats.contract import Examination
from ledger.formats.imports.mapping import Derived, entries_of, plan_of
from ledger.formats.source import Source
from ledger.formats.survey import Harness, Survey
from ledger.log import bodies
from ledger.log.lines import Line
from ledger.log.reading import LogReader
from ledger.manifests import layout
from ledger.manifests.tree import Member, Tree
from ledger.receipts import entries
from ledger.receipts.entries import AnyEntry, kind_of
from ledger.receipts.plan import Imported, Plan
from ledger.receipts.writer import NO_BODY

_RECONSTRUCTED = "it was reconstructed from the results, so it does not show that nothing was left out"


class Withheld(Exception):
    """A reader asked for an original that a release does not have."""


class Originals(Tree):
    """The artifacts of the run as a whole, under the names that they had in the source."""

    def __init__(self, tree: Tree, files: Iterable[entries.Artifact]) -> None:
        self.limits, self.on_disk = tree.limits, tree.on_disk
        self._tree = tree
        self._bodies = {entry.name: entry.body for entry in files if entry.body}

    def find(self, name: str) -> Member | None:
        return Member(name, self._bodies[name].size) if name in self._bodies else None

    def members(self) -> Iterable[Member]:
        return [Member(name, body.size) for name, body in self._bodies.items()]

    def open(self, member: Member) -> BinaryIO:
        return self._tree.open(self._blob(member))

    def chunks(self, member: Member) -> Iterator[Chunk]:
        return self._tree.chunks(self._blob(member))

    def _blob(self, member: Member) -> Member:
        if (blob := self._tree.file(layout.blob_path(self._bodies[member.name].commitment))) is None:
            raise Withheld(member.name)
        return blob


def check_import(tree: Tree, run: CheckedRun, imported: Imported, found: Examination) -> None:
    """Adds to the examination. Until the originals have been read again, the score counts as stated."""
    found.findings.append(note("plan-reconstructed", layout.PLAN, _RECONSTRUCTED))
    found.facts["erased_attempts"] = imported.erased_attempts
    if failures(found.findings):
        return
    if len(run.logs) != 1:
        raise rejected("import-mismatch", layout.LOGS, "an import has one log, and no gradings")
    try:
        _derive_again(tree, run, imported, found)
    except Withheld as withheld:
        cause = f"the original {withheld} is withheld, so the rewards are only the signer's word"
        found.findings.append(not_checked("import-withheld", "score", cause))


def _derive_again(tree: Tree, run: CheckedRun, imported: Imported, found: Examination) -> None:
    source = Source(Originals(tree, run.outcome.shards[0].files.values()), imported.entry)
    if (harness := _importer(source, imported)) is None:
        cause = f"version {imported.version} of the importer {imported.importer!r} is not installed"
        found.findings.append(not_checked("import-unchecked", "originals", cause, "install its plug-in"))
        return
    survey = _survey(harness, source, found)
    try:
        digest = harnesses.identity_of(source, survey)
    except Withheld:
        digest = None  # Only files that no reward rests on, such as a job's logs.
    run_id = harnesses.run_id_of(imported.importer, survey, digest or "") if digest or survey.run_id else None
    try:
        _compare_plan(run.outcome.plan, plan_of(survey, imported))
        _compare_log(tree, run, survey, run_id)
    except UsageError as error:
        raise rejected("import-mismatch", "originals", f"they cannot be imported: {error.message}") from None
    _adopt(survey, imported, digest, found)


def _importer(source: Source, imported: Imported) -> Harness | None:
    claimed = harnesses.claim(source)
    named = next((harness for name, harness in harnesses.harnesses() if name == imported.importer), None)
    if named is None and (claimed is None or claimed.format != imported.format):
        return None
    if named is None or named.recognise(source) != imported.format:
        cause = f"they are not {imported.format}, as the importer {imported.importer!r} reads it"
        raise rejected("import-mismatch", "originals", cause)
    if imported.version > named.VERSION:
        raise InputError(
            f"this run was imported by the unknown version {imported.version} of {imported.importer!r}",
            "a newer version of ledger may read it",
        )
    return named if imported.version == named.VERSION else None


def _survey(harness: Harness, source: Source, found: Examination) -> Survey:
    survey = Survey()
    try:
        harness.survey(source, survey)
    except VerificationError as error:
        survey.findings += error.findings
    findings = [msgspec.structs.replace(f, where=f"original {f.where}") for f in survey.findings]
    if faults := failures(findings):
        raise VerificationError(*faults)
    found.findings += findings
    return survey


def _compare_plan(stated: Plan, derived: Plan) -> None:
    if fields := [f for f in Plan.__struct_fields__ if getattr(stated, f) != getattr(derived, f)]:
        raise rejected("import-mismatch", layout.PLAN, f"the originals give other {', '.join(fields)}")


def _compare_log(tree: Tree, run: CheckedRun, survey: Survey, run_id: str | None) -> None:
    log, shard = run.logs[0], run.outcome.shards[0]
    if run_id not in (None, shard.run_id):
        raise rejected("import-mismatch", log.reader.where(0), "the originals give another run id")
    reader = LogReader(tree.chunks(log.member), entries.DECODER, tree.limits, log.reader.path)
    first = 1 + len(shard.files)
    pairs = islice((pair for batch in reader for pair in batch.pairs()), first, None)
    expected = [entries_of(survey, run.outcome.plan, first), [Derived(entries.Closed, {})]]
    for position, derived in enumerate((derived for part in expected for derived in part), first):
        pair = next(pairs, None)
        if difference := _difference(derived, *pair) if pair else "the originals hold more than the log":
            raise rejected("import-mismatch", reader.where(position), difference)
    if next(pairs, None) or reader.frontier.root() != log.reader.frontier.root():
        raise rejected("file-changed", reader.path, "the log changed while it was being checked")


def _difference(derived: Derived, line: Line, entry: AnyEntry) -> str | None:
    if type(entry) is not derived.kind:
        wanted = kind_of(derived.kind)
        return f"the log has an entry of kind {kind_of(entry)} where the originals give one of kind {wanted}"
    for field, value in derived.fields.items():
        if getattr(entry, field) != value:
            return f"{field} is {getattr(entry, field)!r} in the log, and {value!r} by the originals"
    if derived.body is NO_BODY or entry.body is None:
        return None if derived.body is NO_BODY and entry.body is None else "only one of the two has a body"
    encoding, content = bodies.encode_body(derived.body)
    if (entry.body.encoding, entry.body.size) != (encoding, len(content)) or (
        line.salt is not None and commit(bodies.DOMAIN, line.salt, content) != entry.body.commitment
    ):
        return "the body is not the one that the originals give"
    return None


def _adopt(survey: Survey, imported: Imported, digest: str | None, found: Examination) -> None:
    """Take over what only the originals know, such as totals that no single model call states."""
    facts, source = found.facts, harnesses.facts_of(survey)
    facts |= Facts(score_basis="originals", source_format=imported.format)
    if digest:
        facts["source"] = digest
    facts["details"] = source.get("details", {}) | {"source_score": source["score"]}
    for name in ("input_tokens", "output_tokens", "cost", "wall_seconds"):
        if source.get(name) is not None:
            facts[name] = source[name]
    for flag in ("scope_complete", "replay_complete"):
        facts[flag] = bool(facts[flag] and source.get(flag, True))
    found.findings += _remarks(survey, facts)


def _remarks(survey: Survey, facts: Facts) -> Iterator[Finding]:
    headline = None if survey.score is None else format_ratio(survey.score)
    if headline != facts["score"]:
        cause = f"by its own rule the source has {headline or 'no score'}; no native rule gives exactly that"
        yield note("import-headline", "score", cause)
