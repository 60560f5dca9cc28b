"""Load the shared pytest plugin, and report how many generated examples the laws checked and discarded."""

from collections import Counter

import pytest

from properties.laws.example_counts import CHECKED, example_counts

_COUNTS_PROPERTY = "examples"


def pytest_addoption(pluginmanager):
    # pytest accepts `pytest_plugins` only in a conftest.py of the root directory.
    pluginmanager.import_plugin("tests.support.pytest_configuration")


@pytest.fixture(autouse=True)
def _record_example_counts(request):
    """Attach the counts to the test's report, which also arrives from a pytest-xdist worker."""
    example_counts.clear()
    yield
    if example_counts:
        request.node.user_properties.append((_COUNTS_PROPERTY, dict(example_counts)))


def pytest_terminal_summary(terminalreporter):
    counts = Counter()
    # pytest files the reports of successful setups and teardowns under the empty category.
    for report in terminalreporter.stats.get("", ()):
        if report.when == "teardown":
            counts.update(dict(report.user_properties).get(_COUNTS_PROPERTY, {}))
    checked_count = counts.pop(CHECKED, 0)
    if not checked_count:
        return
    terminalreporter.section(
        f"the laws held on {checked_count:,} examples; {counts.total():,} were discarded"
    )
    for reason, count in counts.most_common():
        terminalreporter.line(f"{count:6,}  {reason}")
