"""Recording a survey as a native run folder."""

from pathlib import Path

from ledger.formats.harnesses import Recognised, run_id_of
from ledger.formats.imports.mapping import entries_of, plan_of
from ledger.formats.survey import Survey
from ledger.receipts import entries
from ledger.receipts.attempt import end_attempt
from ledger.receipts.plan import Imported
from ledger.receipts.run import prepare_folder
from ledger.receipts.shard_state import ShardState
from ledger.receipts.writer import LogWriter, draft


def record_import(folder: Path, found: Recognised, survey: Survey, digest: str) -> None:
    """The log has no times and no host: neither would be that of the run."""
    source = found.source
    plan = plan_of(survey, Imported(found.format, found.importer, found.harness.VERSION, source.entry))
    prepare_folder(folder, plan)
    writer = LogWriter.create(
        folder,
        ShardState("shard-0", plan),
        entries.ShardOpened,
        timed=False,
        plan=plan.digest,
        run_id=run_id_of(found.importer, survey, digest),
        shard=0,
    )
    try:
        for name, member in sorted(source.used.items()):
            writer.write_blob(draft(entries.Artifact, name=name), "bytes", source.chunks(member))
        for derived in entries_of(survey, plan, writer.state.size):
            fields = derived.fields
            if derived.kind is entries.AttemptEnded:
                end_attempt(writer, fields["attempt"], fields["status"], fields["cause"])
            else:
                writer.append(derived.kind, derived.body, **fields)
        writer.append(entries.Closed)
    finally:
        writer.file.close()
