"""Every kind of record that is read: its identities, its links, and the function that holds its rules.

`campaigns.kinds.KINDS` is a tuple of `rows.Kind`. It imports `rows`, and not this module.
"""

from ledger.formats.genesis_code.rows import FileLink, Inner, Kind, compact_blank, compact_of

try:
    from ledger.formats.genesis_code.campaigns.kinds import KINDS as _OF_CAMPAIGNS
except ModuleNotFoundError:
    _OF_CAMPAIGNS = ()

_BENCH = "genesis/genesisbench-"

SUITE = "genesis/agent-task-benchmark-v0.1"
PROTOCOL = _BENCH + "protocol-v0.1"
SCORING = "genesis/agent-benchmark-scoring-v0.1"
HARNESS = _BENCH + "open-agent-harness-v"
PUBLICATION = _BENCH + "baseline-publication-v0.1"

_AUTHORITIES = (
    Kind(SUITE, "genesis-suite", inner=(Inner("lineages/*"), Inner("conditions/*"))),
    Kind(PROTOCOL, "genesis-protocol", files=(FileLink("authorities/*", size="bytes", of_its_day=True),)),
    Kind(SCORING, "genesis-scoring"),
    *(
        Kind(
            f"{HARNESS}0.{minor}",
            "genesis-harness",
            compact_blank,
            inner=(Inner("implementation", compact_of("files"), "identitySha256"),) if minor >= 4 else (),
        )
        for minor in range(1, 6)
    ),
)

KINDS = {kind.name: kind for kind in (*_OF_CAMPAIGNS, *_AUTHORITIES)}
