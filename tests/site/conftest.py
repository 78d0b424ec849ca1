from tests.page.conftest import browser, visit  # noqa: F401
from tests.registry.conftest import board, cli, here  # noqa: F401
