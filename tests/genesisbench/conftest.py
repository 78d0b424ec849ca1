import pytest

import ledger
from tests.genesisbench import producer


@pytest.fixture(scope="session")
def authorities(tmp_path_factory):
    return producer.write(tmp_path_factory.mktemp("authorities"), producer.authorities())


@pytest.fixture
def verify(tmp_path):
    def verify_bytes(data, **options):
        path = tmp_path / "run.gcbundle"
        path.write_bytes(data)
        return ledger.verify(path, **options)

    return verify_bytes
