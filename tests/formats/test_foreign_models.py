"""A model format that svmqp does not read is refused by its name, with advice for a model."""

import gzip
import io

import numpy as np
import pytest
from scipy.io import savemat

from svmqp import InputError
from svmqp.formats.models import read_model

# The version, a description of 2 bytes, and a supportVectorClassifier (field 401) of 2 bytes.
CORE_ML_MODEL = b"\x08\x01\x12\x02\x5a\x00\x8a\x19\x02\x0a\x00"


def save_mat(version):
    stream = io.BytesIO()
    savemat(stream, {"Alpha": np.ones(3)}, format=version)
    return stream.getvalue()


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"X\n\0\0\0\x03\0\x04\x02\x02", r"R data file \(\.rds\).*export\.R"),
        (b"RDX3\nX\n\0\0\0\x03", r"R data file \(\.RData\).*export\.R"),
        (b"\xac\xed\0\x05sr\0\x1eweka.classifiers.functions.SMO", "Weka model.*ExportWeka"),
        (b'<?xml version="1.0"?>\n<object class="weka.classifiers.functions.SMO">', "Weka model"),
        (b"\xac\xed\0\x05sr\0\x10libsvm.svm_model", "serialized Java object"),
        (save_mat("5"), r"MATLAB \.mat file.*support_vectors"),
        (save_mat("4"), r"MATLAB \.mat file"),
        (b"# Created by Octave 9.2.0\n# name: model\n", r"Octave \.mat file"),
        (b'<?xml version="1.0"?>\n<!-- a comment -->\n<PMML version="4.4">', "PMML model.*--deployed"),
        (b'<pmml:PMML xmlns:pmml="http://www.dmg.org/PMML-4_4">', "PMML model"),
        (CORE_ML_MODEL, "Core ML model.*--deployed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_model_of_foreign_format_names_format(content, expected_message, compress, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(compress(content))

    with pytest.raises(InputError, match=expected_message):
        read_model(path)


def test_read_model_of_core_ml_package_names_format(tmp_path):
    (tmp_path / "Data" / "com.apple.CoreML").mkdir(parents=True)

    with pytest.raises(InputError, match="Core ML package"):
        read_model(tmp_path)
