"""Recognize formats that svmqp does not read, so that the error can name the format and a remedy."""

import re

from svmqp.base.errors import InputError

_EXPORT_ADVICE = "export the table as CSV"
_UNPACK_ADVICE = "unpack it, and give the file inside"
# By the pattern of a file's first bytes: the name of its format, and the advice.
_SIGNATURES = {
    rb"PAR1[\0-\x1f]": ("a Parquet file", _EXPORT_ADVICE),
    rb"ARROW1\0|FEA1\0": ("an Arrow or Feather file", _EXPORT_ADVICE),
    rb"ORC[\0-\x08\x0b-\x1f]|Obj\x01": ("an ORC or Avro file", _EXPORT_ADVICE),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file", "export it with writematrix or libsvmwrite"),
    rb"\x89HDF": ("an HDF5 file", "export the arrays as CSV or npz"),
    rb"\x93NUMPY": ("a .npy file, which holds one array", "save it with numpy.savez(path, X=X, y=y)"),
    rb"RD[XA]\d\n|X\n\0\0\0": ("an R data file", "export it with write.csv"),
    rb"\$FL[23]@|<stata_dta>|\0{12}\xc2\xea\x81\x60": ("an SPSS, Stata or SAS file", _EXPORT_ADVICE),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT_ADVICE),
    rb"\xd0\xcf\x11\xe0": ("an Excel workbook", "save the sheet as CSV UTF-8"),
    rb"\x80[\x02-\x05]": (
        "a pickle, which can run code when it is loaded",
        "only the model may be one, with --trust-pickle, so save data as npz or CSV",
    ),
    rb".{257}ustar[\0 ]": ("a tar archive", _UNPACK_ADVICE),
    rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18": ("compressed with Zstandard or LZ4", _UNPACK_ADVICE),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7-Zip or RAR archive", _UNPACK_ADVICE),
    rb"%PDF-\d": ("a PDF document", _EXPORT_ADVICE),
    rb"\x08[\x03-\x1f]\x12": ("an ONNX model", "give the data file first, then the model"),
    rb"\xff\xfe|\xfe\xff": ("UTF-16 text", "save it as UTF-8 text, such as CSV UTF-8"),
    rb"%%MatrixMarket": ("a Matrix Market file", "save the matrix and its labels as npz or LIBSVM text"),
    rb"\s*<(?i:!doctype html|html)": ("a web page", "download the file itself"),
    rb"version https://git-lfs": ("a Git LFS pointer", "fetch the file with git lfs pull"),
}
_RANGE_FILE_PATTERN = re.compile(r"\s*(?:y\s*\n.+\n.+\n)?x[ \t]*\n[-+.\deE]+ [-+.\deE]+[ \t]*\n\d+ \S+ \S+\s")


def reject_known_formats(content: bytes) -> None:
    for signature, (name, advice) in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            raise InputError(f"is {name}; {advice}")


def reject_range_file(text: str) -> None:
    if _RANGE_FILE_PATTERN.match(text):
        raise InputError(
            "is a range file of svm-scale, which is neither data nor a model; "
            "give the scaled data, or give this file to svmqp verify with --scale"
        )
