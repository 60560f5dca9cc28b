"""Cases of `solve` and `proof.check`."""

from functools import partial

import svmqp
from properties.campaigns.snapshots.capture import capture_result, read_members
from properties.campaigns.snapshots.data import (
    CUBIC,
    LINEAR,
    OTHER_KERNELS,
    PROBLEM_KINDS,
    SPECIAL_PROBLEMS,
    make_problem,
    solve_reference,
    to_precomputed,
)
from svmqp import kernels

OPTIMUM_ATTRIBUTES = (
    "status lower upper bracket stages coef bias w norm margin alpha alpha_hat mu mu_hat slacks xi xi_hat "
    "rho epsilon roles support mean_bias distance value_errors bias_interval proved_roles reason"
)
OPTIMUM_METHODS = "decision_function predict distance_to_plane enclose enclose_products proved_labels"


def describe_optimum(problem, **options):
    optimum = svmqp.solve(problem, **options)
    X_test = problem.X[:3] * 0.9
    members = read_members(optimum, OPTIMUM_ATTRIBUTES, OPTIMUM_METHODS, X_test)
    members["decimals"] = capture_result(lambda: [str(end) for end in optimum.decimals(12)])
    members["solution"] = capture_result(lambda: optimum.solution and optimum.solution.to_dict())
    if options.get("gap") == 0:
        members["exact"] = capture_result(lambda: read_members(optimum.exact, "objective coef bias alpha w"))
    if "method" in options:
        members["route"] = read_members(optimum.route, "gap value_error finished_by did_the_work")
    certificate = optimum.certificate()
    # The version written is the current one, which a later release may raise.
    members["certificate"] = {
        key: certificate[key] for key in certificate if key not in ("version", "problem")
    }
    members["check"] = read_members(svmqp.proof.check(certificate), "valid status lower upper message")
    return members


def check_modified_certificate(modify):
    certificate = svmqp.solve(make_problem("c-svc")).certificate()
    result = svmqp.proof.check({**certificate, **modify(certificate)})
    return read_members(result, "valid status lower upper message")


def generate_solve_cases():
    for kind in PROBLEM_KINDS:
        yield f"{kind}-rbf", partial(describe_optimum, make_problem(kind))
        yield f"{kind}-linear", partial(describe_optimum, make_problem(kind, LINEAR, True))
        yield f"{kind}-exact", partial(describe_optimum, make_problem(kind, CUBIC, row_count=8), gap=0)
    for name, kernel in OTHER_KERNELS.items():
        yield f"kernel-{name}", partial(describe_optimum, make_problem("c-svc", kernel))
    for name, make in SPECIAL_PROBLEMS.items():
        yield name, lambda make=make: describe_optimum(make())
    for kind in ("c-svc", "nu-svr"):
        problem = make_problem(kind)
        linear_problem = make_problem(kind, LINEAR)
        yield f"{kind}-primal", partial(describe_optimum, problem, method="primal")
        yield f"{kind}-dual", partial(describe_optimum, problem, method="dual")
        yield f"{kind}-gap-1e-30", partial(describe_optimum, problem, gap=1e-30)
        yield f"{kind}-max-iter", partial(describe_optimum, problem, max_iter=3)
        yield (
            f"{kind}-start",
            lambda problem=problem: describe_optimum(problem, start=solve_reference(problem)),
        )
        yield f"{kind}-precomputed", partial(describe_optimum, to_precomputed(linear_problem))
        yield f"{kind}-unscaled", partial(describe_optimum, linear_problem.replace(X=problem.X * [1e6, 1]))
        yield f"{kind}-flat", partial(describe_optimum, problem.replace(kernel=kernels.RBF(1e-6), C=1e9))
    tampering = {
        "lower": lambda c: {"lower": c["upper"]},
        "upper": lambda c: {"upper": c["lower"]},
        "gap": lambda c: {"gap": 0},
        "status": lambda c: {"status": "degenerate"},
        "infeasible": lambda c: {"status": "infeasible"},
        "version": lambda c: {"version": 9},
        "witness": lambda c: {"witness": {**c["witness"], "coef": [1]}},
    }
    for name, modify in tampering.items():
        yield f"certificate-{name}", partial(check_modified_certificate, modify)
    for name, value in {"method": "newton", "gap": -1, "start": 3, "time_limit": -1}.items():
        yield f"bad-{name}", partial(svmqp.solve, make_problem("c-svc"), **{name: value})
