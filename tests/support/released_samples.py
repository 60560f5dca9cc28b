"""Read the samples in tests/project/released/, which has one directory for each release."""

import gzip
import json

from tests.support.manual import REPOSITORY_ROOT

RELEASED_DIRECTORY = REPOSITORY_ROOT / "tests" / "project" / "released"
RELEASE_DIRECTORIES = sorted(RELEASED_DIRECTORY.glob("*.*.*"))
SAMPLES_0_1 = RELEASED_DIRECTORY / "0.1.0"
SAMPLES_0_2 = RELEASED_DIRECTORY / "0.2.0"


def read_json(path):
    return json.loads(path.read_bytes())


def read_gzipped_json(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def format_sample_id(path):
    """Return the test id of a sample file or a release's directory."""
    return path.relative_to(RELEASED_DIRECTORY).as_posix()
