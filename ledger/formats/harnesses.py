"""Checking other harnesses' results where they lie: one `Reader` over every `Harness`."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import cast

import msgspec

from ledger.core import canonical
from ledger.core.decimals import format_ratio
from ledger.core.digests import identity
from ledger.core.facts import Facts
from ledger.formats.contract import Examination, Subject
from ledger.formats.source import Source
from ledger.formats.survey import Harness, Survey
from ledger.manifests.folder import FolderTree
from ledger.manifests.hashing import file_digest, map_files

_BUILT_IN = ("inspect_ai", "harbor", "atif", "geode")


class Recognised(msgspec.Struct, frozen=True):
    source: Source
    importer: str
    harness: Harness
    format: str


def harnesses() -> Iterator[tuple[str, Harness]]:
    for name in _BUILT_IN:
        with contextlib.suppress(ModuleNotFoundError):
            yield name, cast(Harness, import_module(f"ledger.formats.{name}"))


@contextlib.contextmanager
def opened(subject: Subject) -> Iterator[Recognised | None]:
    """The subject as a source, with the harness that claims it."""
    if subject.is_folder:
        yield _claim(Source(subject.folder(), folder_name=subject.path.resolve().name))
        return
    path = subject.path.resolve()
    beside = FolderTree(path.parent, subject.limits, follow_links=subject.follow_links)
    if found := _claim(Source(beside, path.name, path.parent.name)):
        yield found
        return
    from ledger.manifests.archives import open_archive

    archive = open_archive(path, subject.limits)
    with archive or contextlib.nullcontext():
        yield _claim(Source(archive)) if archive else None


def _claim(source: Source) -> Recognised | None:
    for importer, harness in harnesses():
        if name := harness.recognise(source):
            return Recognised(source, importer, harness, name)
    return None


def recognise(subject: Subject) -> str | None:
    with opened(subject) as found:
        return found.format if found else None


def examine(subject: Subject, examination: Examination) -> None:
    with opened(subject) as found:
        assert found is not None
        survey = Survey(findings=examination.findings)
        found.harness.survey(found.source, survey)
        examination.digest = survey.digest or identity_of(found.source)
    examination.score = survey.score
    examination.facts = facts_of(survey)


def identity_of(source: Source) -> str:
    """The SHA-256 of a lone file; or of the names and digests of several, with the named file's name empty."""
    items = ((member, None) for member in source.used.values())
    hashed = map_files(source, lambda member, _: file_digest(source, member, "sha256"), list(items))
    digests = {"" if member.name == source.entry else member.name: digest for member, _, digest in hashed}
    if list(digests) == [""]:
        return digests[""]
    return identity(canonical.encode([[name, digests[name]] for name in sorted(digests)]))


def facts_of(survey: Survey) -> Facts:
    last = [rollout.tries[-1] for rollout in survey.rollouts]
    statuses = Counter(attempt.status for attempt in last)
    measured = sum(attempt.reward is not None for attempt in last)
    attempts = sum(len(rollout.tries) for rollout in survey.rollouts)
    planned = len(survey.tasks) * survey.trials
    counted = Facts(
        name=survey.name,
        system=survey.system,
        score=None if survey.score is None else format_ratio(survey.score),
        score_basis="source-results",
        tasks=len(survey.tasks),
        trials=survey.trials,
        planned=planned,
        rollouts=len(last),
        measured=measured,
        ungraded=statuses["valid"] - measured,
        invalid=statuses["invalid"],
        aborted=statuses["aborted"],
        missing=planned - len(last),
        attempts=attempts,
        retries=attempts - len(last),
        erased_attempts=survey.erased_attempts,
    )
    return counted | survey.facts
