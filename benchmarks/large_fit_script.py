"""Solve one problem in a process of its own, so that its peak memory can be measured.

Usage: python large_fit_script.py DATA.npz GAMMA

The last line of output is a JSON object with the result. The script also runs against the last release, so
it uses only the released interface.
"""

import json
import sys
import time

import numpy as np

import svmqp

WARM_UP_ROW_COUNT = 2000


def main(data_path: str, gamma: str) -> None:
    data = np.load(data_path)
    X = data["X"]
    y = data["y"]
    kernel = svmqp.kernels.RBF(float(gamma))
    # This solve imports the modules and loads the compiled loops, which must not be timed.
    svmqp.solve(svmqp.Problem.svc(X[:WARM_UP_ROW_COUNT], y[:WARM_UP_ROW_COUNT], kernel=kernel))
    if len(y) <= WARM_UP_ROW_COUNT:
        return
    start_time = time.perf_counter()
    optimum = svmqp.solve(svmqp.Problem.svc(X, y, kernel=kernel))
    seconds = time.perf_counter() - start_time
    support_count = int(np.count_nonzero(optimum.solution.coef))
    print(json.dumps({"seconds": seconds, "support_count": support_count, "status": optimum.status}))


if __name__ == "__main__":
    main(*sys.argv[1:])
