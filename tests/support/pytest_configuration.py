"""The pytest plugin that tests/ and properties/ share: `--all`, Hypothesis profiles and the data fixture.

Importing this module loads the "quick" Hypothesis profile.
"""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

MISSING_DATA_REASON = "SVMQP_SHARED does not name a directory of reference cases and real data"

settings.register_profile(
    "quick",
    max_examples=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],  # it depends on the speed of the machine
)
settings.register_profile("deep", settings.get_profile("quick"), max_examples=500, derandomize=False)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too, and fail for a missing tool")


def pytest_collection_modifyitems(config, items):
    """Deselect the slow tests, unless `--all` or `-m` is passed."""
    if config.getoption("--all") or config.option.markexpr:
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
    items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    _convert_skip_to_failure(item.config, report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    _convert_skip_to_failure(collector.config, report)
    return report


def _convert_skip_to_failure(config, report):
    """With `--all`, fail each skipped test, except one that lacks the data, which cannot be installed."""
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if not is_skip or not config.getoption("--all"):
        return
    _path, _line_number, reason = report.longrepr
    if not reason.endswith(MISSING_DATA_REASON):
        report.outcome = "failed"
        report.longrepr = f"--all allows no skip. {reason}"


@pytest.fixture(scope="session")
def shared():
    """The directory of reference cases and real data, which has no licence to be in this repository."""
    if not os.environ.get("SVMQP_SHARED"):
        pytest.skip(MISSING_DATA_REASON)
    return Path(os.environ["SVMQP_SHARED"])
