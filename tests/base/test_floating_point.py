"""A changed floating-point mode must raise an error, and never give false bounds."""

import ctypes
import ctypes.util
import platform
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import svmqp
from svmqp import InputError, Problem, kernels, proof
from svmqp.base import floating_point, parallel, settings
from svmqp.proof import products

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets the mode through x86-64's fenv_t"
)
# Bits of the MXCSR register. A library built with -ffast-math sets the last two as it loads.
MODES = {"down": 0x2000, "up": 0x4000, "to zero": 0x6000, "flush": 0x8000, "denormals are zero": 0x40}
MODE_MASK = 0xE040
MXCSR_INDEX = 7  # in fenv_t, read as 32-bit words
each_mode = pytest.mark.parametrize("mode_bits", MODES.values(), ids=MODES)


def set_mode(mode_bits):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    environment = (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[MXCSR_INDEX] = environment[MXCSR_INDEX] & ~MODE_MASK | mode_bits
    libm.fesetenv(environment)


@contextmanager
def use_mode(mode_bits):
    set_mode(mode_bits)
    try:
        yield
    finally:
        set_mode(0)


@pytest.fixture
def empty_thread_pool(monkeypatch):
    monkeypatch.setattr(settings, "_overrides", {"threads": 2})
    parallel._get_thread_pool.cache_clear()
    yield
    parallel._get_thread_pool.cache_clear()


@each_mode
@pytest.mark.parametrize(("distance", "gamma", "C"), [(1, 0.001, np.inf), (1e-154, 1e308, 10)])
def test_proof_changed_mode_raises(mode_bits, distance, gamma, C):
    problem = Problem.svc([[0], [distance]], [-1, 1], C=C, kernel=kernels.RBF(gamma))
    optimum = svmqp.solve(problem)
    calls = [partial(svmqp.solve, problem), partial(proof.check, optimum.certificate())]
    for bits in (proof.FLOAT64, proof.DOUBLE_DOUBLE_SUMS, 200, proof.EXACT):
        calls.append(partial(products.compute_coef_products, problem, optimum.solution.coef, bits))

    for call in calls:
        with use_mode(mode_bits), pytest.raises(InputError, match="cannot prove anything in this thread"):
            call()


@pytest.mark.usefixtures("empty_thread_pool")
def test_proof_changed_mode_in_pool_thread_raises(monkeypatch):
    def map_in_flushing_thread(function, items):
        def call_with_flushing(item):
            set_mode(MODES["flush"])
            return function(item)

        return list(parallel._get_thread_pool(1, 0).map(call_with_flushing, items))

    monkeypatch.setattr(parallel, "map_parallel", map_in_flushing_thread)
    problem = Problem.one_class(np.arange(1200.0)[:, None], kernel=kernels.RBF(1))

    with pytest.raises(InputError, match="flushed to zero"):
        products.compute_coef_products(problem, np.ones(1200), proof.FLOAT64)


@pytest.mark.usefixtures("empty_thread_pool")
def test_map_parallel_changed_mode_creates_no_pool():
    with use_mode(MODES["up"]):
        parallel.map_parallel(abs, range(4))

    assert parallel._get_thread_pool.cache_info().currsize == 0


def test_check_blas_threads_default_mode_passes():
    floating_point.check_blas_threads()


@each_mode
def test_check_blas_threads_changed_mode_raises(mode_bits):
    def multiply(left, right):
        with use_mode(mode_bits):
            return np.outer(left[:, -1], right[-1])

    with pytest.raises(InputError, match="BLAS's threads"):
        floating_point.check_blas_threads(multiply)


def test_subnormal_constants_imported_while_flushing_are_correct(tmp_path):
    flush_bits = MODES["flush"] | MODES["denormals are zero"]
    program = f"""
import ctypes, ctypes.util, sys, numpy, flint, scipy.sparse
sys.pycache_prefix = {str(tmp_path)!r}  # so that the constants are compiled in the changed mode too
libm = ctypes.CDLL(ctypes.util.find_library("m"))
environment = (ctypes.c_uint32 * 8)()
libm.fegetenv(environment)
environment[{MXCSR_INDEX}] |= {flush_bits}
libm.fesetenv(environment)
from svmqp.base.floating_point import SMALLEST_SUBNORMAL
from svmqp.proof.interval import UNDERFLOW_ERROR
environment[{MXCSR_INDEX}] &= ~{flush_bits}
libm.fesetenv(environment)
assert UNDERFLOW_ERROR * 2.0**1000 == 2.0**-60
assert SMALLEST_SUBNORMAL * 2.0**1000 == 2.0**-74
"""
    subprocess.run([sys.executable, "-c", program], check=True)
