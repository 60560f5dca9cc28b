import pytest

from svmqp import InputError
from svmqp.base import settings


@pytest.fixture(autouse=True)
def reset_overrides(monkeypatch):
    monkeypatch.setattr(settings, "_overrides", {})


def test_configure_overrides_environment(monkeypatch):
    monkeypatch.setenv("SVMQP_THREADS", "3")
    monkeypatch.setenv("SVMQP_MEMORY_MB", "7")
    assert (settings.get_thread_count(), settings.get_memory_limit_bytes()) == (3, 7 << 20)
    settings.configure(threads=5)
    assert (settings.get_thread_count(), settings.get_memory_limit_bytes()) == (5, 7 << 20)


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5"])
def test_invalid_setting_error_names_setting(monkeypatch, value):
    monkeypatch.setenv("SVMQP_THREADS", value)
    with pytest.raises(InputError, match="SVMQP_THREADS must be an integer"):
        settings.get_thread_count()
    with pytest.raises(InputError, match="memory_mb must be an integer"):
        settings.configure(memory_mb=value)
