"""Code and data that do not read `FORMULATIONS` must agree with it."""

import dataclasses
import json
from importlib import resources

import numpy as np
import pytest

from svmqp import InputError, kernels, standalone_check
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.libsvm_layout import build_kernel_model
from svmqp.formats.libsvm_model import write_libsvm_model


def test_vector_schema_lists_every_formulation():
    schema_text = resources.files("svmqp.suite").joinpath("vectors.schema.json").read_text("utf-8")

    assert f'"formulation": {json.dumps({"enum": list(FORMULATIONS)})}' in schema_text


def test_standalone_checker_lists_parameters_of_every_formulation():
    checker_parameters = {
        name: set(names.split()) for name, names in standalone_check.FORMULATION_PARAMETERS.items()
    }

    assert checker_parameters == {name: set(entry.parameters) for name, entry in FORMULATIONS.items()}


def test_write_libsvm_model_without_libsvm_type_raises_and_writes_nothing(monkeypatch, tmp_path):
    svdd = dataclasses.replace(FORMULATIONS["one-class"], name="svdd", title="SVDD", libsvm_type=None)
    monkeypatch.setitem(FORMULATIONS, "svdd", svdd)
    model = build_kernel_model("svdd", kernels.Linear(), np.ones((1, 1)), np.ones((1, 1)), np.zeros(1))

    with pytest.raises(InputError, match="LIBSVM has no SVDD"):
        write_libsvm_model(tmp_path / "model", model)

    assert not list(tmp_path.iterdir())
