"""The solvers on the scoreboard, and their known faults and numerical limits."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from reports.scoreboard import symptoms
from svmqp import Command, Problem
from svmqp.harness import FitOptions
from svmqp.kernels import RBF, Polynomial

# The wrappers that connect solvers in other languages to `svmqp test`.
WRAPPER_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"
_SNIPPET_DIRECTORY = Path(__file__).with_name("snippets")
_JAVA_ARGV = ("java", "-cp", "/usr/share/java/weka.jar:/usr/share/java/gson.jar")

_SKLEARN_KERNEL_SOLVERS = {
    f"scikit-learn {name}": f"sklearn.svm:{name}" for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
}
_INTELEX_SOLVERS = {f"intelex {name}": f"sklearnex.svm:{name}" for name in ("SVC", "NuSVC", "SVR", "NuSVR")}
# The solver of each row of the scoreboard, as `svmqp.test` takes it.
SOLVERS: dict[str, str | Command] = {
    **_SKLEARN_KERNEL_SOLVERS,
    "scikit-learn LinearSVC": "sklearn.svm:LinearSVC",
    "scikit-learn LinearSVR": "sklearn.svm:LinearSVR",
    **_INTELEX_SOLVERS,
    "LIBSVM": "libsvm",
    "LIBLINEAR": "liblinear",
    "OpenCV": "opencv",
    "ml-svm": Command(["node", WRAPPER_DIRECTORY / "ml-svm.js"]),
    "cvxpy + OSQP": Command([sys.executable, WRAPPER_DIRECTORY / "cvxpy_osqp.py"]),
    "kernlab": Command(["Rscript", WRAPPER_DIRECTORY / "kernlab.R"]),
    "kernlab C-bsvc": Command(["Rscript", WRAPPER_DIRECTORY / "kernlab.R", "C-bsvc"]),
    "e1071": Command(["Rscript", WRAPPER_DIRECTORY / "e1071.R"]),
    "Weka": Command([*_JAVA_ARGV, WRAPPER_DIRECTORY / "Weka.java"]),
}
# scikit-learn-intelex delegates some input to scikit-learn, and so inherits its faults.
_KERNEL_ESTIMATORS = (*_SKLEARN_KERNEL_SOLVERS, *_INTELEX_SOLVERS)


@dataclass(frozen=True, kw_only=True)
class CatalogueEntry:
    """A known fault or numerical limit.

    Attributes
    ----------
    id : str
        The key in results.json, and the name of the entry's files in cases/ and snippets/.
    title, description : str
        The entry's text on the page, in Markdown.
    solvers : tuple of str
        The keys of `SOLVERS` whose failures may be attributed to this entry.
    problem, fit_options
        A minimal call that reproduces the entry on the first of `solvers`.
    matches : callable
        Returns whether a failed check has this entry's trigger and symptom.
    is_limit : bool
        Whether this is a numerical limit, in which the solver satisfies its own stopping rule.
    """

    id: str
    title: str
    description: str
    solvers: tuple[str, ...]
    problem: Problem
    matches: Callable[[symptoms.CheckedProperty], bool]
    fit_options: FitOptions = field(default_factory=FitOptions)
    is_limit: bool = False

    @property
    def snippet(self) -> Path:
        """The program that demonstrates the entry without svmqp."""
        return next(_SNIPPET_DIRECTORY.glob(f"{self.id}.*"))

    def build_certified_problem(self) -> Problem:
        """Return the binary problem whose optimum the entry's certificate proves.

        A multiclass entry has three classes, one of weight 0. The other two form its only binary problem.
        """
        if self.fit_options.classes is None:
            return self.problem
        rows = np.flatnonzero(self.problem.weights)
        return self.problem.select_rows(rows).replace(y=self.fit_options.select_rows(rows).classes)


_ZERO_WEIGHT_PROBLEM = Problem.svc([[5], [0], [1]], [-1, -1, 1], C=10, weights=[0, 1, 1])
_WIDE_TUBE_PROBLEM = Problem.svr([[0], [1]], [0, 1], epsilon=5)
# A failure is attributed to the first entry that matches it, and the page numbers the entries in this order.
ENTRIES = (
    CatalogueEntry(
        id="support-rows",
        title="With a zero weight, `support_` names the wrong rows",
        description="Rows of weight 0 are dropped before the fit, and `support_` indexes the remaining rows. "
        "The model itself is correct, and so is `support_vectors_`.",
        solvers=_KERNEL_ESTIMATORS,
        problem=_ZERO_WEIGHT_PROBLEM,
        matches=symptoms.is_shifted_support,
    ),
    CatalogueEntry(
        id="precomputed-zero-weight",
        title="With a zero weight and a precomputed kernel, the predictions are wrong",
        description="Prediction selects the columns of the kernel matrix by the shifted indices in "
        "`support_`.",
        solvers=_KERNEL_ESTIMATORS,
        problem=_ZERO_WEIGHT_PROBLEM.to_precomputed(),
        matches=symptoms.is_precomputed_with_zero_weight,
    ),
    CatalogueEntry(
        id="weightless-class",
        title="With a class of weight 0 among three, the labels are wrong",
        description="The class is dropped from the fit but stays in `classes_`, so the indices of the other "
        "classes are mapped to the wrong labels.",
        solvers=(
            "scikit-learn SVC",
            "scikit-learn NuSVC",
            "scikit-learn LinearSVC",
            "intelex SVC",
            "intelex NuSVC",
        ),
        problem=Problem.svc([[0], [1], [2]], [-1, -1, 1], C=10, weights=[0, 1, 1]),
        fit_options=FitOptions(classes=[0, 1, 2]),
        matches=symptoms.has_zero_weight_class,
    ),
    CatalogueEntry(
        id="early-stop",
        title="The dual solver stops before the optimum, at any tolerance",
        description="It stops when the projected gradients of a pass are close to each other, without "
        "requiring them to be small. Whether that happens depends on the order of the rows, and so on the "
        "seed.",
        solvers=("scikit-learn LinearSVC",),
        problem=Problem.svc([[1, 0], [0, -1], [1, -1]], [1, -1, 1], C=10, bias="none"),
        fit_options=FitOptions(seed=0),
        matches=symptoms.is_suboptimal_dual_solve,
    ),
    CatalogueEntry(
        id="nu-class-weight",
        title="`class_weight` is ignored",
        description="NuSVC accepts the parameter and solves the unweighted problem. The same weights work as "
        "`sample_weight`.",
        solvers=("scikit-learn NuSVC",),
        problem=Problem.nu_svc([[0], [1], [2], [4]], [-1, -1, 1, 1], nu=0.5, weights=[2, 2, 1, 1]),
        fit_options=FitOptions(class_weights=True),
        matches=symptoms.is_wrong_with_class_weights,
    ),
    CatalogueEntry(
        id="nu-one",
        title="At ν = 1 the bias is not finite",
        description="Every multiplier is at its bound, so the optimal biases form a half-line, and the "
        "solver takes its midpoint. scikit-learn then raises an error that attributes this to the data. "
        "ν = 1 is allowed, but rare.",
        solvers=(
            "LIBSVM",
            "LIBLINEAR",
            "scikit-learn OneClassSVM",
            "scikit-learn NuSVC",
            "intelex NuSVC",
            "kernlab",
            "e1071",
        ),
        problem=Problem.one_class([[1], [2]], nu=1),
        matches=symptoms.is_infinite_at_nu_one,
    ),
    CatalogueEntry(
        id="intelex-nu-svc",
        title="nu-SVC stops far from the optimum on few rows",
        description="scikit-learn, which it replaces, is correct on the same call.",
        solvers=("intelex NuSVC",),
        problem=Problem.nu_svc([[0], [1], [2]], [-1, -1, 1], nu=0.5, kernel=RBF(0.25)),
        matches=symptoms.is_suboptimal_or_infeasible,
    ),
    CatalogueEntry(
        id="intelex-stall",
        title="It stops after a few iterations, optimal or not",
        description="It gives no warning, and scikit-learn is correct on the same call.",
        solvers=("intelex SVR", "intelex SVC", "intelex NuSVR"),
        problem=Problem.svr([[-1], [0], [1]], [0, 0, 1], C=9000, epsilon=0),
        matches=symptoms.is_suboptimal,
    ),
    CatalogueEntry(
        id="intelex-one-row",
        title="A batch of one row gets a wrong decision value",
        description="It needs a polynomial or sigmoid kernel with a `coef0` other than 0. Batches of two or "
        "more rows are correct.",
        solvers=tuple(_INTELEX_SOLVERS),
        problem=Problem.svc([[1], [0]], [-1, 1], kernel=Polynomial(gamma=0.5, coef0=1, degree=2)),
        matches=symptoms.is_wrong_value_with_coef0,
    ),
    CatalogueEntry(
        id="intelex-sparse-zeros",
        title="Sparse input with an empty row or last column is mishandled",
        description="`support_vectors_` loses its empty last columns, and predicting only empty rows raises.",
        solvers=tuple(_INTELEX_SOLVERS),
        problem=Problem.svc(csr_array([[0, 0], [1, 0]]), [-1, 1]),
        matches=symptoms.is_mishandled_sparse_zero,
    ),
    CatalogueEntry(
        id="intelex-no-vector",
        title="A regression with no support vector cannot predict",
        description="When the tube contains every target, the optimum is a constant. `fit` works; `predict` "
        "raises.",
        solvers=("intelex SVR", "intelex NuSVR"),
        problem=_WIDE_TUBE_PROBLEM,
        matches=symptoms.is_constant_regression_without_prediction,
    ),
    CatalogueEntry(
        id="opencv-nu-svr",
        title="nu-SVR is wrong unless C = 1",
        description="The multipliers are bounded by 1 instead of C. Some fits end with no support vector, "
        "and raise.",
        solvers=("OpenCV",),
        problem=Problem.nu_svr([[0], [1], [2], [3]], [0, 10, 20, 30], C=10, nu=0.5),
        matches=symptoms.is_nu_svr_with_non_unit_c,
    ),
    CatalogueEntry(
        id="opencv-one-class",
        title="One-class is wrong when the fractional part of νn is ½ or more",
        description="It returns unequal multipliers on a symmetric problem, and on others a negative one.",
        solvers=("OpenCV",),
        problem=Problem.one_class([[0], [1]], nu=0.3, kernel=RBF(1)),
        matches=symptoms.is_one_class_with_rounded_up_sum,
    ),
    CatalogueEntry(
        id="opencv-no-vector",
        title="A regression with no support vector cannot be trained",
        description="When the tube contains every target, the optimum is a constant. OpenCV fails an "
        "assertion, kernlab stops with an error, e1071 cannot predict, and Weka rejects targets that are all "
        "equal.",
        solvers=("OpenCV", "kernlab", "e1071", "Weka"),
        problem=_WIDE_TUBE_PROBLEM,
        matches=symptoms.is_constant_regression_without_prediction,
    ),
    CatalogueEntry(
        id="ml-svm-box",
        title="A multiplier violates its box constraint",
        description="For a pair with different labels, the step is clipped at C + αj + αi instead of "
        "C + αj − αi. One multiplier then exceeds C, or falls below 0 and is dropped from the model.",
        solvers=("ml-svm",),
        problem=Problem.svc([[0], [0], [1]], [1, -1, 1], C=3.6),
        matches=symptoms.is_constraint_violation,
    ),
    CatalogueEntry(
        id="ml-svm-zero-model",
        title="Small multipliers give the zero model",
        description="Steps below 0.001 are dropped, so with large features or a small C it takes no step. "
        "Its default scaling of the features hides the first of those cases.",
        solvers=("ml-svm",),
        problem=Problem.svc([[0], [200]], [-1, 1]),
        matches=symptoms.is_zero_model_with_small_optimum,
    ),
    CatalogueEntry(
        id="ml-svm-stall",
        title="It stops when it stalls, optimal or not",
        description="It is the simplified SMO of course notes: it skips pairs of zero curvature and small "
        "steps, and ends after ten passes without a change, with no test of optimality.",
        solvers=("ml-svm",),
        problem=Problem.svc([[0], [0], [0]], [-1, 1, 1]),
        matches=symptoms.is_stalled,
    ),
    CatalogueEntry(
        id="kernlab-linear",
        title="`C-bsvc` misses the optimum with the linear kernel",
        description="It gives no warning. It solves the same problem correctly as a polynomial kernel of "
        "degree 1.",
        solvers=("kernlab C-bsvc",),
        problem=Problem.svc([[0], [1]], [1, -1], bias="penalised"),
        matches=symptoms.is_suboptimal_with_linear_kernel,
    ),
    CatalogueEntry(
        id="kernlab-hang",
        title="`C-bsvc` does not terminate with the linear kernel",
        description="Textbook SMO solves these eight rows in a few steps.",
        solvers=("kernlab C-bsvc",),
        problem=Problem.svc(
            [[3, -1], [1, -3], [-2, -3], [-3, -3], [1, -2], [-1, 3], [0, -1], [-2, 0]],
            [1, 1, -1, -1, 1, 1, -1, -1],
            C=100,
            bias="penalised",
        ),
        matches=symptoms.is_timeout_with_linear_kernel,
    ),
    CatalogueEntry(
        id="weka-bias",
        title="SMO finds the correct w and a wrong bias",
        description="Every decision value is off by the same amount, on a separable problem with small "
        "integer features.",
        solvers=("Weka",),
        problem=Problem.svc([[0, 0], [0, -1], [1, 0], [0, -2]], [-1, -1, 1, 1]),
        matches=symptoms.is_wrong_classifier_bias,
    ),
    CatalogueEntry(
        id="weka-stall",
        title="SMO stops before the optimum",
        description="It gives no warning, and its w can be far from the optimum's on a few well-scaled rows.",
        solvers=("Weka",),
        problem=Problem.svc(
            [[-1.1, -0.1], [0.8, 0.7], [0, 0.3], [-0.1, 0.9], [0.3, -0.1]], [1, 1, -1, -1, -1], C=16
        ),
        matches=symptoms.is_wrong_classifier_function,
    ),
    CatalogueEntry(
        id="weka-regression",
        title="SMOreg misses the optimum, most often in its bias",
        description="On equal rows it predicts the midpoint of the targets' range, where the optimum is "
        "their median.",
        solvers=("Weka",),
        problem=Problem.svr([[1], [1], [1]], [0, 0, 1], epsilon=0),
        matches=symptoms.is_suboptimal_regression,
    ),
    CatalogueEntry(
        id="float32-kernel",
        title="Far from the origin, the float32 kernel cache is too imprecise",
        description="The solution is correct for the rounded kernel, and the solver gives no warning. "
        "Centring the features avoids it.",
        solvers=(*_KERNEL_ESTIMATORS, "LIBSVM", "OpenCV", "kernlab", "kernlab C-bsvc", "e1071"),
        problem=Problem.svc([[10000], [10001]], [-1, 1], C=10),
        matches=symptoms.is_precision_limit,
        is_limit=True,
    ),
    CatalogueEntry(
        id="osqp-optimal",
        title="OSQP's “optimal” describes its residuals, not the SVM",
        description="It stops when its residuals are below 1e-5, absolutely or relative to the largest term. "
        "With a tiny C or large kernel values, that can be far from the optimum. `svmqp test` fails the "
        "wrapper, which declares a tolerance of 0.001. OSQP itself guarantees no such tolerance, so this "
        "counts as a limit.",
        solvers=("cvxpy + OSQP",),
        problem=Problem.svc([[0], [1], [3]], [-1, 1, -1], C=1e-6),
        matches=symptoms.is_reported_as_converged,
        is_limit=True,
    ),
    CatalogueEntry(
        id="absolute-tolerance",
        title="On a problem of tiny scale, the starting point meets the tolerance",
        description="The stopping rule is absolute, so the solver satisfies it at once and returns its "
        "starting point. A smaller `tol` avoids it.",
        # Any solver can have this limit. The minimal case needs OneClassSVM to be first.
        solvers=tuple(dict.fromkeys(["scikit-learn OneClassSVM", *SOLVERS])),
        problem=Problem.one_class([[0], [0.1], [0.2]], nu=0.001, kernel=RBF(1)),
        matches=symptoms.is_tolerance_limit,
        is_limit=True,
    ),
)
