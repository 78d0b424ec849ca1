from tests.native.conftest import cli, here

__all__ = ["cli", "here"]
