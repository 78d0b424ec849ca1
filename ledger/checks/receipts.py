"""A stored receipt is a claim: each of its figures must be the one that the logs give."""

from collections.abc import Iterator
from itertools import islice

from ledger.core.findings import Finding, failed
from ledger.manifests import layout
from ledger.receipts.plan import Cell
from ledger.receipts.receipt import Receipt, RolloutRow, Totals

_MAX_ROWS = 100


def check_receipt(stated: Receipt, derived: Receipt) -> list[Finding]:
    if stated == derived:
        return []
    findings = [*_check_figures(stated, derived), *islice(_check_rows(stated, derived), _MAX_ROWS)]
    return findings or [
        failed("receipt-mismatch", layout.RECEIPT, "its rollouts are repeated or out of order")
    ]


def _check_figures(stated: Receipt, derived: Receipt) -> Iterator[Finding]:
    if stated.plan != derived.plan:
        yield failed("plan-mismatch", layout.RECEIPT, f"it is the receipt of another plan, {stated.plan}")
    for field in ("score", "group_scores", "superseded_scores"):
        if difference := _difference(stated, derived, field):
            yield failed("score-mismatch", layout.RECEIPT, difference)
    for field in Totals.__struct_fields__:
        if difference := _difference(stated.totals, derived.totals, field):
            yield failed("receipt-mismatch", layout.RECEIPT, difference)


def _check_rows(stated: Receipt, derived: Receipt) -> Iterator[Finding]:
    claimed = {Cell(row.task, row.trial): row for row in stated.rollouts}
    for row in derived.rollouts:
        cell = Cell(row.task, row.trial)
        where = f"{layout.RECEIPT}, {cell}"
        if (other := claimed.pop(cell, None)) is None:
            yield failed(
                "receipt-mismatch", where, "the logs have this rollout, and the receipt leaves it out"
            )
        elif difference := _difference(other, row, "selected"):
            yield failed("selection-mismatch", where, difference)
        elif other != row:
            differences = (_difference(other, row, field) for field in RolloutRow.__struct_fields__)
            yield failed("receipt-mismatch", where, "; ".join(filter(None, differences)))
    for cell in claimed:
        yield failed("receipt-mismatch", f"{layout.RECEIPT}, {cell}", "the logs have no such rollout")


def _difference(stated: object, derived: object, field: str) -> str | None:
    claim, truth = getattr(stated, field), getattr(derived, field)
    if claim == truth:
        return None
    claim, truth = ("null" if value is None else value for value in (claim, truth))
    return f"{field} is stated as {claim}, and the logs give {truth}"
