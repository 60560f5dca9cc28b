import pytest


@pytest.fixture(scope="session")
def write_file(tmp_path_factory):
    """A function that writes text or bytes and returns the path, which has no suffix to suggest a format."""
    path = tmp_path_factory.mktemp("formats") / "file"

    def write_content(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content
