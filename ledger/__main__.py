"""The `ledger` program."""

import gc
import sys


def run() -> int:
    """What imports make lasts until the end. Searching it for garbage would take an eighth of a short run."""
    gc.set_threshold(50_000)
    from ledger.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())
