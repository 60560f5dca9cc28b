import traceback

import numba
import numpy as np
import pytest

from svmqp.compat.numba import (
    DISPATCHER_MODULE_NAME,
    NO_REFERENCE_COUNTING,
    NotifyingCompiler,
    enable_jit,
    get_host_cpu_features,
)


def test_host_cpu_features_are_signed_flags():
    assert {feature[0] for feature in get_host_cpu_features().split(",")} <= {"+", "-"}


def test_no_reference_counting_rejects_allocation():
    def allocate_array():
        return np.zeros(3)

    assert numba.njit(allocate_array)().tolist() == [0, 0, 0]
    with pytest.raises(numba.TypingError):
        numba.njit(**NO_REFERENCE_COUNTING)(allocate_array)()


def test_enable_jit_overrides_and_restores_setting(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)

    with enable_jit():
        assert not numba.config.DISABLE_JIT

    assert numba.config.DISABLE_JIT


def test_notifying_compiler_notifies_once_per_compilation():
    notifications = []

    class RecordingCompiler(NotifyingCompiler):
        @staticmethod
        def on_compile():
            notifications.append("compile")

    double = numba.njit(pipeline_class=RecordingCompiler)(lambda x: 2 * x)

    assert [double(1), double(2)] == [2, 4]
    assert notifications == ["compile"]


def test_dispatcher_module_is_on_stack_during_compilation():
    module_names = set()

    class StackRecordingCompiler(NotifyingCompiler):
        @staticmethod
        def on_compile():
            module_names.update(frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))

    numba.njit(pipeline_class=StackRecordingCompiler)(lambda: 0)()

    assert DISPATCHER_MODULE_NAME in module_names
