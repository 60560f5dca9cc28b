import numpy as np
import pytest

from svmqp.compat.errors import CompatibilityError, import_private_name


def test_import_private_name_follows_dotted_attribute():
    assert import_private_name("numpy", "numpy:linalg.norm") is np.linalg.norm


@pytest.mark.parametrize("path", ["numpy:_missing", "numpy._missing:name", "numpy:linalg._missing"])
def test_import_private_name_missing_names_path_and_version(path):
    with pytest.raises(CompatibilityError, match=f"needs {path}, which numpy {np.__version__} does not"):
        import_private_name("numpy", path)
