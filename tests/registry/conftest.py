import pytest

import ledger
from tests.native.conftest import cli, here  # noqa: F401


@pytest.fixture(autouse=True)
def board(here):  # noqa: F811
    """A registry in the folder `board`, run by `operator`, to which `me` and `rival` may submit."""
    for name in ("operator", "rival"):
        ledger.keygen(name)
    return ledger.Registry.create(
        "board", key="operator.key", submitters={"me": "me.pub", "rival": "rival.pub"}
    )
