"""Our compiled loops do not change how numba treats the user's functions."""

import os
import subprocess
import sys

import numba
import pytest
from numba.core import event

from svmqp.base import jit


def test_user_function_without_module_compiles_without_our_listeners():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert numba.njit(namespace["double"])(2) == 4
    assert not any(
        type(listener).__module__ == jit.__name__
        for listeners in event._registered.values()
        for listener in listeners
    )


@pytest.mark.slow
def test_compile_loop_ignores_disable_jit_and_prints_notice_once(tmp_path):
    script = tmp_path / "loops.py"
    script.write_text(
        "import numba, numpy as np\n"
        "from svmqp.base.jit import compile_loop, fma\n"
        "def our_loop(): return fma(2.0, 3.0, np.ones(2).sum())\n"
        "assert compile_loop()(our_loop)() == 8 and numba.njit(our_loop) is our_loop\n"
    )
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    runs = [
        subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
        for _ in range(2)
    ]
    assert [(run.returncode, run.stderr.count("compiling")) for run in runs] == [(0, 1), (0, 0)]
