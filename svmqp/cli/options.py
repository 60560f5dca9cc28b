"""The arguments and options that several commands share. None means that an option was not given.

The aliases are plain assignments, because typer does not resolve `type` statements.
"""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from svmqp.base.errors import InputError
from svmqp.cli.option_groups import OptionGroup


def make_option(*flags: str, metavar: str | None = None, help: str) -> Any:
    """Return a typer option whose help text does not show its default."""
    return Option(*flags, metavar=metavar, help=help, show_default=False)


DataArgument = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="The training data: LIBSVM text, CSV, ARFF, npz or a problem document; - for standard input; "
        "or sklearn:breast_cancer, sklearn:diabetes or sklearn:iris.",
    ),
]
ReportPathsOption = Annotated[
    list[Path] | None,
    make_option(
        "--report", metavar="FILE", help="Write a report: .html, .md, .json or .xml (JUnit). Repeatable."
    ),
]
QuietOption = Annotated[bool, Option("--quiet", "-q", help="Do not print progress.")]


@dataclasses.dataclass(frozen=True)
class ProblemOptionGroup(OptionGroup):
    """The formulation, the kernel and their parameters."""

    formulation: Annotated[
        str | None,
        make_option("--formulation", metavar="NAME", help="c-svc, nu-svc, epsilon-svr, nu-svr or one-class."),
    ] = None
    C: Annotated[
        float | None,
        make_option("-C", "-c", metavar="X", help="The penalty parameter; inf for a hard margin."),
    ] = None
    epsilon: Annotated[
        float | None,
        make_option("--epsilon", metavar="X", help="For epsilon-svr: the half-width of the tube."),
    ] = None
    nu: Annotated[
        float | None, make_option("--nu", metavar="X", help="For nu-svc, nu-svr and one-class: 0 < nu <= 1.")
    ] = None
    kernel: Annotated[
        str | None,
        make_option(
            "--kernel",
            metavar="NAME",
            help="linear, poly, rbf, sigmoid, laplacian, fourier, bspline or precomputed.",
        ),
    ] = None
    gamma: Annotated[
        str | None,
        make_option(
            "--gamma", metavar="X", help="The kernel coefficient, as in exp(-gamma |x - z|^2); scale or auto."
        ),
    ] = None
    coef0: Annotated[
        float | None, make_option("--coef0", metavar="X", help="The constant term of poly and sigmoid.")
    ] = None
    degree: Annotated[
        int | None, make_option("--degree", metavar="N", help="The degree of poly, fourier and bspline.")
    ] = None
    loss: Annotated[
        str | None, make_option("--loss", metavar="NAME", help="linear (the hinge loss) or squared.")
    ] = None
    bias: Annotated[
        str | None,
        make_option(
            "--bias", metavar="NAME", help="free (as in LIBSVM), none, or penalised (as in LinearSVC)."
        ),
    ] = None
    bias_scale: Annotated[
        float | None, make_option("--bias-scale", metavar="X", help="For a penalised bias: LIBLINEAR's -B.")
    ] = None
    class_weight_entries: Annotated[
        list[str] | None,
        make_option(
            "--class-weight",
            metavar="LABEL=X",
            help="Multiply C by X for one class (repeatable); balanced or none.",
        ),
    ] = None

    def to_keywords(self) -> dict[str, Any]:
        """Return the options that were given, as keyword arguments of `verify_model` and `ProblemOptions`."""
        return drop_missing_options(
            formulation=self.formulation,
            C=self.C,
            epsilon=self.epsilon,
            nu=self.nu,
            kernel=self.kernel,
            gamma=_parse_gamma(self.gamma),
            coef0=self.coef0,
            degree=self.degree,
            loss=self.loss,
            bias=self.bias,
            bias_scale=self.bias_scale,
            class_weight=_parse_class_weight(self.class_weight_entries),
        )


@dataclasses.dataclass(frozen=True)
class ToleranceOptionGroup(OptionGroup):
    """The accuracy to which a model was trained."""

    tol: Annotated[
        float | None,
        make_option(
            "--tol", metavar="X", help="The tolerance used in training; by default that of the tool."
        ),
    ] = None
    precision: Annotated[
        str | None,
        make_option(
            "--precision",
            metavar="NAME",
            help="The arithmetic used in training: float64, float32-kernel or float32; "
            "by default that of the tool.",
        ),
    ] = None
    coef_step: Annotated[
        float | None,
        make_option(
            "--coef-step", metavar="X", help="The fixed-point step of the coefficients and the bias."
        ),
    ] = None

    def to_keywords(self) -> dict[str, Any]:
        return drop_missing_options(tol=self.tol, precision=self.precision, coef_step=self.coef_step)


@dataclasses.dataclass(frozen=True)
class VerificationOptionGroup(OptionGroup):
    """The limits of a verification, and the data that it needs besides the training data."""

    test_path: Annotated[
        str | None,
        make_option(
            "--test", metavar="FILE", help="Test data: count the predictions that differ from the optimum's."
        ),
    ] = None
    within: Annotated[
        float | None,
        make_option(
            "--within",
            metavar="X",
            help="The allowed error of a decision value, relative to the margin or the targets' spread.",
        ),
    ] = None
    time_limit: Annotated[
        float | None,
        make_option("--time-limit", metavar="SECONDS", help="After this time the verdict is undecided."),
    ] = None
    scale_paths: Annotated[
        list[Path] | None,
        make_option(
            "--scale",
            metavar="FILE",
            help="Scale DATA first, by svm-scale's range file, or by e1071's scale file and then its yscale.",
        ),
    ] = None
    label_entries: Annotated[
        list[str] | None,
        make_option(
            "--label", metavar="CLASS=LABEL", help="The model's label for a class of DATA. Repeatable."
        ),
    ] = None
    trust_pickle: Annotated[
        bool,
        Option("--trust-pickle", help="Load a joblib or pickle MODEL. Loading one can run arbitrary code."),
    ] = False

    @property
    def input_paths(self) -> list[str | Path | None]:
        return [self.test_path, *(self.scale_paths or ())]

    def to_keywords(self) -> dict[str, Any]:
        """Return the options that were given, except the test data, as keywords of `verify_model`."""
        return drop_missing_options(
            within=self.within,
            time_limit=self.time_limit,
            scale=self.scale_paths,
            labels=_parse_label_mapping(self.label_entries),
        )


@dataclasses.dataclass(frozen=True)
class TableOptionGroup(OptionGroup):
    """How to read a table."""

    target: Annotated[
        str | None,
        make_option("--target", metavar="COLUMN", help="The target column, by name or by zero-based index."),
    ] = None
    weights: Annotated[
        str | None, make_option("--weights", metavar="COLUMN", help="The column of sample weights.")
    ] = None
    ignore: Annotated[
        list[str] | None,
        make_option("--ignore", metavar="COLUMN", help="A column that is not a feature. Repeatable."),
    ] = None
    keep: Annotated[
        list[str] | None,
        make_option("--keep", metavar="COLUMN", help="A feature that looks like a row index. Repeatable."),
    ] = None
    header: Annotated[
        bool | None, make_option("--header/--no-header", help="Whether the first row holds column names.")
    ] = None
    comments: Annotated[
        bool | None, make_option("--comments/--no-comments", help="Whether to skip lines that start with #.")
    ] = None
    decimal: Annotated[
        str | None,
        make_option("--decimal", metavar="MARK", help="The decimal separator: a point or a comma."),
    ] = None

    def to_keywords(self) -> dict[str, Any]:
        """Return the options that were given, as keyword arguments of `read_data`."""
        return drop_missing_options(
            target=self.target,
            weights=self.weights,
            ignore=self.ignore,
            keep=self.keep,
            header=self.header,
            comments=self.comments,
            decimal=self.decimal,
        )


@dataclasses.dataclass(frozen=True)
class RunOptionGroup(OptionGroup):
    """The outputs of a run, and the resources that it may use."""

    report_paths: ReportPathsOption = None
    prints_json: Annotated[bool, Option("--json", help="Print the JSON record instead of the summary.")] = (
        False
    )
    quiet: QuietOption = False
    threads: Annotated[
        int | None,
        make_option("--threads", metavar="N", help="The number of threads; by default one per core."),
    ] = None
    memory_mb: Annotated[
        int | None,
        make_option("--memory", metavar="MB", help="The size of the kernel cache; by default 512."),
    ] = None


def drop_missing_options(**options: Any) -> dict[str, Any]:
    """Return the options that are not None, so that the function that receives them uses its defaults."""
    return {name: value for name, value in options.items() if value is not None}


def _parse_gamma(text: str | None) -> float | str | None:
    if text in (None, "scale", "auto"):
        return text
    try:
        return float(str(text))
    except ValueError:
        raise InputError(f"--gamma takes a number, scale or auto; got {text!r}") from None


def _parse_class_weight(entries: list[str] | None) -> str | dict[str, float] | None:
    if not entries:
        return None
    if entries == ["balanced"]:
        return "balanced"
    if entries == ["none"]:
        return {}
    weights: dict[str, float] = {}
    for entry in entries:
        label, _, weight = entry.rpartition("=")
        if not label or label in weights:
            raise InputError(
                f"--class-weight takes LABEL=WEIGHT once for each class, or balanced or none; got {entry!r}"
            )
        try:
            weights[label] = float(weight)
        except ValueError:
            raise InputError(f"--class-weight {entry!r}: the weight must be a number") from None
    return weights


def _parse_label_mapping(entries: list[str] | None) -> dict[str, str] | None:
    if not entries:
        return None
    labels: dict[str, str] = {}
    for entry in entries:
        data_label, _, model_label = entry.rpartition("=")
        if not data_label or not model_label or data_label in labels:
            raise InputError(
                "--label takes CLASS=LABEL once for each class, as in --label B=-1 --label M=1; "
                f"got {entry!r}"
            )
        labels[data_label] = model_label
    return labels
