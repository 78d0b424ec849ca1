import pytest

from tests.native.conftest import cli, here  # noqa: F401
from tests.registry.helpers import start_board
from tests.servers.fixtures import servers, vacant  # noqa: F401


@pytest.fixture(autouse=True)
def board(here, request):  # noqa: F811
    """In the folder `board`, unless the test is marked `in_both_stores`."""
    return start_board(request, getattr(request, "param", "folder"))
