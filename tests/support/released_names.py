"""The Python names that a release's manual showed, as listed in its names.txt, and the objects they name."""

import pkgutil
import re
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from sklearn.svm import SVC

import svmqp
from svmqp import formats
from svmqp.formats.models import read_model
from svmqp.suite.transforms import TRANSFORMS
from tests.support.released_samples import RELEASED_DIRECTORY, SAMPLES_0_2, read_json

SAMPLE_PROBLEM = svmqp.Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=10)
_NAME_LINE = re.compile(r"^([^#(\s]+)(?:\((.*)\))?$", re.MULTILINE)


@dataclass(frozen=True)
class ReleasedName:
    """A dotted path, with the parameters that the manual showed for it."""

    path: str
    parameters: frozenset[str]


def read_released_names():
    return [
        ReleasedName(path, frozenset(re.findall(r"\w+", parameters)))
        for names_path in sorted(RELEASED_DIRECTORY.glob("*/names.txt"))
        for path, parameters in _NAME_LINE.findall(names_path.read_text(encoding="utf-8"))
    ]


def _run_watched_fit():
    with svmqp.watch() as audit:
        SVC().fit(SAMPLE_PROBLEM.X, SAMPLE_PROBLEM.y)
    return audit


# Instances of the classes whose members are released. The names of most of these classes are not.
_SAMPLE_FACTORIES = {
    "<audit>": _run_watched_fit,
    "<certificate_check>": lambda: svmqp.proof.check(read_json(SAMPLES_0_2 / "certificate.json")),
    "<dataset>": lambda: formats.read_data(SAMPLES_0_2 / "binary.csv"),
    "<estimator>": lambda: svmqp.SVC(kernel="linear").fit(SAMPLE_PROBLEM.X, SAMPLE_PROBLEM.y),
    "<finding>": lambda: _get_sample("<report>").findings[0],
    "<mercer_check>": lambda: svmqp.proof.mercer(SAMPLE_PROBLEM),
    "<nu_optimum>": lambda: svmqp.solve(svmqp.Problem.nu_svc(SAMPLE_PROBLEM.X, SAMPLE_PROBLEM.y)),
    "<optimum>": lambda: svmqp.solve(SAMPLE_PROBLEM, method="dual"),
    "<problem>": lambda: SAMPLE_PROBLEM.replace(kernel=svmqp.kernels.RBF(0.5)),
    "<program>": lambda: svmqp.qp.primal(SAMPLE_PROBLEM),
    "<program_run>": lambda: svmqp.qp.run(svmqp.qp.primal(SAMPLE_PROBLEM)),
    "<report>": lambda: svmqp.verify(SAMPLE_PROBLEM, _get_sample("<solution>")),
    "<solution>": lambda: svmqp.smo.solve(SAMPLE_PROBLEM),
    "<step>": lambda: next(iter(svmqp.smo.steps(SAMPLE_PROBLEM))),
    "<stored_answer>": lambda: read_model(SAMPLES_0_2 / "solution.json"),
    "<stored_model>": lambda: read_model(SAMPLES_0_2 / "multiclass.model"),
    "<transform>": lambda: TRANSFORMS["row-order"],
    "<vector>": lambda: svmqp.suite.vector_cases(["one-class"], ["laplacian"], features=[])[0],
}


@cache
def _get_sample(label):
    return _SAMPLE_FACTORIES[label]()


def resolve_path(path):
    """Return the object at a dotted path. Raise AttributeError or ImportError if there is none."""
    root, _, members = path.partition(".")
    if root in _SAMPLE_FACTORIES:
        return attrgetter(members)(_get_sample(root))
    return pkgutil.resolve_name(path)
