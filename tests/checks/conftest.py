from tests.native.conftest import here  # noqa: F401
from tests.protocols.conftest import authority, clock  # noqa: F401
