"""Load the pytest plugin that tests/ and properties/ share."""


def pytest_addoption(pluginmanager):
    # pytest accepts `pytest_plugins` only in a conftest.py of the root directory.
    pluginmanager.import_plugin("tests.support.pytest_configuration")
