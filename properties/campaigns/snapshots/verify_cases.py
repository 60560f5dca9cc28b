"""Cases of `verify`: right and wrong answers of every form, for every formulation and kernel."""

import math
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import svm

import svmqp
from properties.campaigns.snapshots.data import (
    CUBIC,
    LINEAR,
    OTHER_KERNELS,
    PROBLEM_KINDS,
    RBF,
    ROWS,
    SPECIAL_PROBLEMS,
    TARGETS,
    make_problem,
    make_test_rows,
    solve_for_w,
    solve_reference,
    to_precomputed,
)
from svmqp import Solution, kernels
from svmqp.core.promise import Promise, roundoff


def verify_modified(problem, modify, **options):
    """Verify `modify(solution)`, where `solution` is the optimum of `problem`."""
    return svmqp.verify(problem, modify(solve_reference(problem)), **options)


def verify_smo(problem, changes=None, smo_options=None, **options):
    """Verify SMO's answer to `problem.replace(**changes)` as an answer to `problem`."""
    answer = svmqp.smo.solve(problem.replace(**(changes or {})), **{"tol": 1e-4, **(smo_options or {})})
    return svmqp.verify(problem, answer, **options)


def verify_values(problem, scale):
    options = make_test_rows(problem)
    solution = solve_reference(problem)
    values = scale * solution.decision_function(problem)
    test_values = scale * solution.decision_function(problem, options["X_test"])
    return svmqp.verify(problem, Solution(values=values, test_values=test_values), **options)


def verify_w(problem, scale=1.0, changes=None, **options):
    answer = solve_for_w(problem.replace(**(changes or {})))
    return svmqp.verify(problem, (answer.w * scale, answer.bias), **options)


def round_solution(solution):
    *coef, bias = (float(f"{value:g}") for value in (*solution.coef, solution.bias))
    return Solution(coef=coef, bias=bias)


def verify_early_stop(converged, **options):
    problem = make_problem("c-svc", row_count=60)
    return svmqp.verify(
        problem, svmqp.smo.solve(problem, max_iter=15).replace(converged=converged), **options
    )


def verify_libsvm_fit(scale, C, tol, kernel="linear"):
    """Verify scikit-learn's SVC on features multiplied by `scale`, where it meets numerical limits."""
    X = ROWS[:20] * scale + scale
    model = svm.SVC(kernel=kernel, C=C, tol=tol, gamma=1, max_iter=10**6).fit(X, TARGETS["binary"][:20])
    return svmqp.verify_model(model, X, TARGETS["binary"][:20])


MISTAKES = {
    "negated": lambda s: Solution(coef=-s.coef, bias=-s.bias),
    "negated-bias": lambda s: s.replace(bias=-s.bias),
    "unsigned": lambda s: s.replace(coef=abs(s.coef)),
    "rolled": lambda s: s.replace(coef=np.roll(s.coef, 1)),
    "third": lambda s: Solution(coef=s.coef / 3, bias=s.bias / 3),
    "doubled": lambda s: s.replace(coef=2 * s.coef),
    "unbalanced": lambda s: s.replace(coef=s.coef + 0.01),
}
CLAIMS = {
    "nan-bias": lambda s: s.replace(bias=math.nan),
    "infinite-coef": lambda s: s.replace(coef=np.where(s.coef > 0, math.inf, s.coef)),
    "zero": lambda s: Solution(coef=0 * s.coef, bias=0),
    "tiny-violation": lambda s: s.replace(coef=s.coef + 1e-9),
    "right-alpha": lambda s: s.replace(alpha=abs(s.coef)),
    "wrong-alpha": lambda s: s.replace(alpha=s.coef),
    "split-alpha": lambda s: s.replace(alpha=np.maximum(-s.coef, 0), alpha_hat=np.maximum(s.coef, 0)),
    "wrong-objective": lambda s: s.replace(objective=-1.0),
    "wrong-values": lambda s: s.replace(values=s.coef),
    "wrong-w": lambda s: s.replace(w=[1.0, 2.0]),
    "unconverged": lambda s: s.replace(converged=False),
    "false-convergence": lambda s: Solution(coef=s.coef / 2, bias=s.bias, converged=True),
    "dict": lambda s: {"coef": s.coef.tolist(), "b": s.bias},
}
OTHER_PROBLEMS = [
    ("c-svc", RBF, {"C": 0.7}),
    ("squared-hinge", RBF, {"C": 5}),
    ("nu-svr", RBF, {"C": 1}),
    ("epsilon-svr", RBF, {"epsilon": 0.35}),
    ("nu-svc", RBF, {"nu": 0.45}),
    ("nu-svr", RBF, {"nu": 0.25}),
    ("one-class", RBF, {"nu": 0.6}),
    ("c-svc", RBF, {"kernel": kernels.RBF(0.125)}),
    ("c-svc", CUBIC, {"kernel": kernels.Polynomial(gamma=0.3, degree=3)}),
    ("c-svc", CUBIC, {"kernel": kernels.Polynomial(gamma=0.3, coef0=1, degree=2)}),
    ("c-svc", RBF, {"loss": "squared"}),
    ("c-svc", RBF, {"loss": "squared", "bias": "penalised"}),
    ("epsilon-svr", RBF, {"bias": "penalised", "bias_scale": 0.25}),
    ("no-bias", LINEAR, {"bias": "free"}),
]
PROMISES = {
    "projected-gradient": Promise(stopping="projected-gradient"),
    "gradient": Promise(stopping="gradient"),
    "violation-sum": Promise(stopping="violation-sum"),
    "gap": Promise(stopping="gap", feasibility=1e-4),
    "none": Promise(stopping="none"),
    "excess": Promise(excess=0.5),
    "cap": Promise(cap="a cap of 300 passes", cap_is_fixed=True),
    "roundoff": Promise(coef_roundoff=roundoff(3), bias_roundoff=roundoff(3), parameter_roundoff=1e-3),
    "value-error": Promise(value_error=0.2, kernel_roundoff=1e-4, feature_roundoff=1e-4),
}


def generate_formulation_cases():
    for kind in PROBLEM_KINDS:
        problem = make_problem(kind)
        linear_problem = make_problem(kind, LINEAR)
        test_rows = make_test_rows(problem)
        yield f"{kind}-smo", partial(verify_smo, problem, **test_rows)
        yield f"{kind}-weighted", partial(verify_smo, make_problem(kind, CUBIC, True, 24, 3))
        yield f"{kind}-loose", partial(verify_smo, problem, None, {"tol": 0.5}, tol=0.5, **test_rows)
        yield f"{kind}-bias", partial(verify_modified, problem, lambda s: s.replace(bias=s.bias + 0.4))
        yield f"{kind}-values", partial(verify_values, problem, 1.0)
        yield f"{kind}-wrong-values", partial(verify_values, problem, 0.8)
        yield f"{kind}-w", partial(verify_w, linear_problem)
        yield f"{kind}-wrong-w", partial(verify_w, linear_problem, 0.8, **test_rows)
    for name, kernel in OTHER_KERNELS.items():
        yield f"kernel-{name}", partial(verify_smo, make_problem("c-svc", kernel))
        problem = make_problem("epsilon-svr", kernel, feature_count=3)
        yield f"kernel-{name}-wrong", partial(verify_smo, problem, {"C": 0.5}, diagnose=False)
    for name, make in SPECIAL_PROBLEMS.items():
        yield f"{name}-zero", lambda make=make: svmqp.verify(make(), Solution(coef=[0] * 4, bias=0.5))
        yield f"{name}-w", lambda make=make: svmqp.verify(make(), Solution(w=[1] * make().d, bias=-1))
        yield f"{name}-optimum", lambda make=make: svmqp.verify(make(), svmqp.solve(make()))


def generate_mistake_cases():
    for kind in ("c-svc", "nu-svc", "nu-svr", "one-class"):
        for name, modify in MISTAKES.items():
            yield f"{kind}-{name}", partial(verify_modified, make_problem(kind, feature_count=3), modify)
    for kind in ("c-svc", "epsilon-svr"):
        for name, modify in CLAIMS.items():
            yield f"{kind}-claim-{name}", partial(verify_modified, make_problem(kind, LINEAR), modify)
    for index, (kind, kernel, changes) in enumerate(OTHER_PROBLEMS):
        yield f"other-{index}-{'-'.join(changes)}", partial(verify_smo, make_problem(kind, kernel), changes)
    weighted = make_problem("c-svc", is_weighted=True)
    scaled_rows = (weighted.X - weighted.X.min(axis=0)) / np.ptp(weighted.X, axis=0)
    yield "other-weights", partial(verify_smo, weighted, {"weights": None})
    yield "other-scaling", partial(verify_smo, weighted, {"X": scaled_rows})
    yield "other-C-from-w", partial(verify_w, make_problem("c-svc", LINEAR), 1.0, {"C": 0.3}, tol=1e-6)
    yield "six-digits", partial(verify_modified, make_problem("c-svc"), round_solution, tol=1e-6)
    for converged in (None, False, True):
        yield f"early-stop-{converged}", partial(verify_early_stop, converged)
    for scale, C, tol in ((1e3, 1, 1e-3), (300, 100, 1e-6), (1e4, 1e-2, 1e-3), (1e-3, 1e8, 1e-3)):
        yield f"libsvm-{scale}-{C}", partial(verify_libsvm_fit, scale, C, tol)
    yield "libsvm-poly", partial(verify_libsvm_fit, 30, 1, 1e-3, "poly")
    yield "libsvm-flat-rbf", partial(verify_libsvm_fit, 1e-4, 1e8, 1e-3, "rbf")


def generate_verify_cases():
    yield from generate_formulation_cases()
    yield from generate_mistake_cases()
    problem = make_problem("c-svc")
    for name, promise in PROMISES.items():
        linear_problem = make_problem("squared-hinge", LINEAR).replace(bias="penalised")
        yield f"promise-{name}", partial(verify_smo, problem, None, {"tol": 0.3}, tol=0.05, promise=promise)
        yield f"promise-{name}-w", partial(verify_w, linear_problem, 0.9, tol=0.1, promise=promise)
        yield f"promise-{name}-near-w", partial(verify_w, linear_problem, 0.999, tol=1e-6, promise=promise)
    for precision in ("float32-kernel", "float32"):
        yield precision, partial(verify_modified, problem, round_solution, tol=1e-9, precision=precision)
    low_rank = make_problem("c-svc", LINEAR)
    rounded = low_rank.replace(X=low_rank.gram().astype(np.float32), kernel=kernels.Precomputed())
    null_column = low_rank.replace(X=low_rank.X * [1, 0])
    yield "precomputed", partial(verify_smo, to_precomputed(problem))
    yield "precomputed-rounded", partial(verify_smo, rounded)
    yield "callable", partial(verify_smo, problem.replace(kernel=kernels.Function(lambda X, Z: X @ Z.T + 1)))
    yield "sparse", partial(verify_smo, problem.replace(X=sparse.csr_array(problem.X)), {"C": 1})
    yield "named-labels", partial(verify_smo, problem.replace(y=np.where(problem.y > 0, "b", "a")), {"C": 9})
    yield "many-rows", partial(verify_smo, make_problem("c-svc", RBF, False, 400, 5), {"C": 0.2})
    yield "one-feature", partial(verify_smo, make_problem("nu-svr", feature_count=1), {"C": 1})
    yield "within", partial(verify_smo, problem, None, {"tol": 1e-3}, within=1e-7)
    yield "no-time-limit", partial(verify_smo, problem, time_limit=None)
    yield "expired", partial(verify_smo, problem, time_limit=1e-9)
    yield "with-optimum", lambda: verify_smo(problem, optimum=svmqp.solve(problem))
    yield (
        "null-space",
        lambda: verify_modified(null_column, lambda s: (null_column.X.T @ s.coef + [0, 3], s.bias)),
    )
    bad_options = {
        "tol": -1,
        "precision": "float16",
        "within": 2,
        "time_limit": 0,
        "promise": "kkt",
        "X_test": [[1.0]],
        "y_test": [1],
    }
    for name, value in bad_options.items():
        yield f"bad-{name}", partial(verify_smo, problem, **{name: value})
    bad_answers = {
        "text": "model",
        "length": Solution(coef=[1.0]),
        "key": {"cof": [1.0]},
        "w": ([1.0, 2.0], 0),
    }
    for name, answer in bad_answers.items():
        yield f"bad-answer-{name}", partial(svmqp.verify, problem, answer)
    yield "bad-problem", partial(svmqp.verify, problem.to_dict(), Solution(coef=[1.0]))
