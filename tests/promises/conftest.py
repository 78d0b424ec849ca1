from tests.native.conftest import here  # noqa: F401
from tests.servers.fixtures import servers, vacant  # noqa: F401
