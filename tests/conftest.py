import os

import pytest
from hypothesis import HealthCheck, settings

from tests.corpus import ABSENT

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every peer is installed, a test that skips has gone wrong. The corpus cannot be installed."""
    report = yield
    if report.skipped and os.environ.get("LEDGER_NO_SKIPS") and ABSENT not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped under LEDGER_NO_SKIPS: {report.longrepr}"
    return report
