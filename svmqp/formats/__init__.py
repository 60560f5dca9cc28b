"""Read data, coefficient and JSON files. docs/files.md describes each format."""

from svmqp.formats.coefficients import read_coefficients
from svmqp.formats.data import read_data, read_test_data
from svmqp.formats.dataset import Dataset
from svmqp.formats.files import read_bytes, read_text
from svmqp.formats.holdout import pad_to_same_width
from svmqp.formats.json_files import parse_json, read_json, write_json

__all__ = [
    "Dataset",
    "pad_to_same_width",
    "parse_json",
    "read_bytes",
    "read_coefficients",
    "read_data",
    "read_json",
    "read_test_data",
    "read_text",
    "write_json",
]
