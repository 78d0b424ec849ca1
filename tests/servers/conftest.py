import pytest

from tests.native.conftest import cli, here  # noqa: F401
from tests.registry.helpers import start_board
from tests.servers.fixtures import servers, vacant  # noqa: F401


@pytest.fixture
def board(here, request):  # noqa: F811
    return start_board(request, "servers")
