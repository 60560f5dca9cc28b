import os

import pytest

from svmqp import InputError
from svmqp.base.file_output import write_atomic

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")


def test_write_atomic_writes_utf8_without_newline_translation(tmp_path):
    write_atomic(tmp_path / "out", "α\n\udcff")
    assert (tmp_path / "out").read_bytes() == "α\n\\udcff".encode()
    assert os.listdir(tmp_path) == ["out"]


def test_write_atomic_failure_keeps_previous_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match=r"cannot write .*out: No space left"):
        write_atomic(tmp_path / "out", "new")
    assert (tmp_path / "out").read_text() == "old"
    assert os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize("name", ["missing/out", ".", "a\0b"])
def test_write_atomic_invalid_path_raises_input_error(tmp_path, name):
    with pytest.raises(InputError, match="cannot write"):
        write_atomic(tmp_path / name, "text")


def test_write_atomic_read_only_file_is_unchanged(tmp_path, monkeypatch):
    path = tmp_path / "out"
    path.write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):  # root may write to any file, so check the owner's permission bit
        monkeypatch.setattr(os, "access", lambda path, mode: bool(os.stat(path).st_mode & 0o200))
    with pytest.raises(InputError, match="read-only"):
        write_atomic(path, "new")
    assert path.read_text() == "old"


@requires_posix
def test_write_atomic_preserves_symlink_and_mode(tmp_path):
    target = tmp_path / "real"
    link = tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_atomic(link, "new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


@requires_posix
def test_write_atomic_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomic(pipe, "text")
    assert os.read(reader, 10) == b"text"
    assert pipe.is_fifo()
    os.close(reader)
