"""The checks of one record, or of the folder of a baseline study, in order."""

from ledger.core.facts import Facts
from ledger.formats.contract import Examination, Subject
from ledger.formats.genesis_code.inquiry import Inquiry
from ledger.formats.genesis_code.loading import load


def examine_file(subject: Subject, examination: Examination) -> None:
    examination.facts = Facts(details={"interoperable": False})
    subject.limits.enforce("record_bytes", subject.path.stat().st_size, subject.path.name)
    record = load(subject.path.read_bytes(), subject.path.name, subject.limits)
    examination.digest = f"sha256:{record.identity}"
    inquiry = Inquiry(subject, examination)
    facts = inquiry.check(record)
    if inquiry.interoperable:
        examination.facts = {**facts, "details": {**facts.get("details", {}), "interoperable": True}}


def examine_study(subject: Subject, examination: Examination) -> None:
    raise NotImplementedError
