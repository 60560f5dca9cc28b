"""The sample data set, and functions that train with other tools and return the path of the model file."""

from functools import partial

import pytest

from tests.support import model_files
from tests.support.model_data import make_sample_data


@pytest.fixture(scope="session")
def sample_data():
    return make_sample_data()


@pytest.fixture
def train_libsvm(tmp_path):
    return partial(model_files.write_libsvm_file, tmp_path)


@pytest.fixture
def train_liblinear(tmp_path):
    return partial(model_files.write_liblinear_file, tmp_path)


@pytest.fixture
def train_opencv(tmp_path):
    return partial(model_files.write_opencv_file, tmp_path)


@pytest.fixture
def export_onnx(tmp_path):
    return partial(model_files.write_onnx_file, tmp_path)
