"""Cases of `compare` and `crosscheck`."""

from functools import partial

from sklearn import svm

import svmqp
from properties.campaigns.snapshots.data import (
    LINEAR,
    PROBLEM_KINDS,
    ROWS,
    SIGMOID,
    SPECIAL_PROBLEMS,
    TARGETS,
    fit_estimator,
    get_test_options,
    make_problem,
    solve_reference,
)
from properties.campaigns.snapshots.file_cases import train_libsvm, train_opencv
from properties.campaigns.snapshots.model_cases import make_linear_svc
from properties.campaigns.snapshots.verify_cases import CLAIMS, MISTAKES
from svmqp import Problem, Solution


def compare_estimators(task, *estimators, **options):
    models = [fit_estimator(estimator, task) for estimator in estimators]
    return svmqp.compare(ROWS, TARGETS[task], *models, **options)


def compare_modified(problem, *modifiers):
    solution = solve_reference(problem)
    return svmqp.compare(problem, solution, *(modify(solution) for modify in modifiers))


def compare_files():
    paths = [train_libsvm("binary", "-g 0.4"), train_opencv("binary", "C_SVC", "RBF", "yml", 5)]
    return svmqp.compare(ROWS, TARGETS["binary"], *paths, C=1)


def generate_compare_cases():
    for task in ("binary", "named"):
        compare = partial(compare_estimators, task, svm.SVC())
        yield f"{task}-right", partial(compare, svm.SVC(tol=1e-6), **get_test_options(task))
        yield f"{task}-capped", partial(compare, svm.SVC(max_iter=4), names="ab", **get_test_options(task))
        yield f"{task}-other-problem", partial(compare, svm.SVC(C=5, gamma=0.25), make_linear_svc())
        yield f"{task}-one-C", partial(compare, svm.SVC(C=5), svm.SVC(C=2), C=5)
    for kind in ("c-svc", "nu-svr", "one-class"):
        problem = make_problem(kind)
        yield (
            f"{kind}-wrong",
            partial(compare_modified, problem, MISTAKES["negated-bias"], CLAIMS["nan-bias"]),
        )
    pair = Problem.svc([[0.0], [1.0]], [-1, 1], C=0.25)
    duplicates = Problem.svc([[-1.0], [-1.0], [1.0]], [-1, -1, 1])
    first = Solution(coef=[0, -0.5, 0.5])
    yield "regression", partial(compare_estimators, "regression", svm.SVR(), svm.SVR(tol=0.9))
    yield "sigmoid", partial(compare_estimators, "binary", svm.SVC(kernel="sigmoid"), svm.SVC())
    yield "biases", partial(svmqp.compare, pair, ([0.25], -1), ([0.25], 0.75))
    yield "multipliers", partial(svmqp.compare, duplicates, {"a": first, "b": Solution(coef=[-0.5, 0, 0.5])})
    yield "identical", partial(svmqp.compare, duplicates, [first, first])
    yield "both-wrong", partial(svmqp.compare, duplicates, ([3.0], 0), ([0.1], 0))
    yield "files", compare_files
    yield "bad-one-model", partial(svmqp.compare, duplicates, first)
    yield "bad-names", partial(svmqp.compare, duplicates, first, first, names=["a"])
    yield "bad-length", partial(svmqp.compare, duplicates, first, Solution(coef=[1.0]))


def crosscheck_answers(problem):
    solution = solve_reference(problem)
    model = svm.SVC(C=2, gamma=0.5).fit(problem.X, problem.y)
    return svmqp.crosscheck(problem, {"right": solution, "moved": solution.replace(bias=1), "model": model})


def generate_crosscheck_cases():
    for kind in PROBLEM_KINDS:
        yield kind, partial(svmqp.crosscheck, make_problem(kind, is_weighted=True, feature_count=3))
    for name, make in SPECIAL_PROBLEMS.items():
        yield name, lambda make=make: svmqp.crosscheck(make())
    problem = make_problem("c-svc", LINEAR)
    yield "clarabel", partial(svmqp.crosscheck, problem, solver="CLARABEL")
    yield "unscaled", partial(svmqp.crosscheck, problem.replace(X=problem.X * [1e5, 1], C=1e4))
    yield "sigmoid", partial(svmqp.crosscheck, make_problem("c-svc", SIGMOID))
    yield "answers", partial(crosscheck_answers, make_problem("c-svc"))
    yield "bad-solver", partial(svmqp.crosscheck, problem, solver="none")
    yield "bad-problem", partial(svmqp.crosscheck, "problem")
    yield "bad-answers", partial(svmqp.crosscheck, problem, [1])
