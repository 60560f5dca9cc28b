"""`verify_model`: from a fitted model or a model file to its report.

`loading.load_and_bind` reads the model, and binds each of its decision functions to the binary problem that
it must solve on the training data. `bound_verification` verifies the result. A deployed model is then
compared with it, and `evidence` adds the hashes and versions.
"""

import os
from collections.abc import Mapping
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.base.file_log import log_file_reads
from svmqp.base.file_output import remove_file
from svmqp.base.output_paths import validate_paths
from svmqp.core import Report
from svmqp.core.problem_options import NOT_GIVEN, NotGiven, ProblemOptions, convert_class_weight
from svmqp.formats import write_json
from svmqp.formats.models.onnx_session import GraphTimeoutError
from svmqp.models.bound_model import BoundModel
from svmqp.models.bound_verification import VerificationOptions, verify_bound_model
from svmqp.models.certificates import build_model_certificate
from svmqp.models.evidence import add_evidence, add_file_hashes, list_named_files
from svmqp.models.loading import load_and_bind
from svmqp.render.onnx_report import build_graph_timeout_report
from svmqp.verification.thresholds import DEFAULT_TIME_LIMIT, DEFAULT_WITHIN


@log_file_reads()
def verify_model(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    within: float = DEFAULT_WITHIN,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    formulation: str | None = None,
    C: float | str | None = None,
    epsilon: float | None = None,
    nu: float | None = None,
    kernel: Any = None,
    gamma: float | str | None = None,
    coef0: float | None = None,
    degree: int | None = None,
    loss: str | None = None,
    bias: str | None = None,
    bias_scale: float | None = None,
    class_weight: Mapping[Any, float] | str | NotGiven | None = NOT_GIVEN,
    tol: float | None = None,
    precision: str | None = None,
    coef_step: float | None = None,
    scale: Any = None,
    labels: Mapping[Any, Any] | None = None,
    predictions: Any = None,
    deployed: Any = None,
    trust_pickle: bool = False,
    certificate: str | os.PathLike[str] | None = None,
    diagnose: bool = True,
) -> Report:
    """Verify that a model is the optimum of its training problem, and that it predicts accordingly.

    The problem, `tol` and `precision` are read from the model, and an option that is given overrides the
    model's value. A parameter that a file omits, such as C, is never guessed.

    Parameters
    ----------
    model
        A fitted scikit-learn SVM or a wrapper of such SVMs; the path of a model file; a model object of
        LIBSVM, LIBLINEAR, OpenCV or ONNX; or an answer in a form that `verify` accepts.
    X : array-like, sparse matrix, Problem or path
        The training rows as the model or wrapper received them, a Problem, or the path of a data file.
    y : array-like, optional
        The training labels or targets. A Problem or a data file supplies them, and one-class has none.
    sample_weight : array-like, optional
        The sample weights of the fit. Estimators do not store them.
    X_test : array-like, sparse matrix or path, optional
        Further rows on which the predictions are compared with the optimum's.
    y_test : array-like, optional
        Their labels or targets. The report then has the test scores of the model and of the optimum.
    within : float
        The largest relative error of the decision values that passes.
    time_limit : float or None
        The seconds allowed for all subproblems together, after which the rest are undecided. None means no
        limit. It does not interrupt the refit of a wrapper.
    formulation : str, optional
        "c-svc", "nu-svc", "epsilon-svr", "nu-svr" or "one-class".
    C, epsilon, nu, loss, bias, bias_scale : optional
        The parameters of the formulation, as in `Problem`.
    kernel : str or Kernel, optional
        The kernel. A model that predicts with another kernel fails.
    gamma, coef0, degree : optional
        The parameters of the kernel. gamma may be "scale" or "auto", as in scikit-learn.
    class_weight : mapping, "balanced" or None, optional
        The weight of each class. None means no class weights, whatever the model has.
    tol : float, optional
        The tolerance of the solver's stopping rule.
    precision : str, optional
        The solver's arithmetic: "float64", "float32-kernel" or "float32".
    coef_step : float, optional
        The step to which the multipliers or w, and the bias, were quantised, such as 2**-8. The constraints
        and the stopping rule allow for that rounding; `within` does not.
    scale : path or list of paths, optional
        The scaling to apply to the data first: the range file of svm-scale, or the scale files of e1071.
    labels : mapping, optional
        The model's label for each class of `y`.
    predictions : array-like or path, optional
        The labels that the tool predicted for the rows of `X`, to be checked against the model.
    deployed : optional
        The model as it is shipped: an ONNX file or model, a function from rows to labels or values, or an
        array or a file of outputs. Its outputs are compared with the model's. An array or a file holds those
        for `X_test` if it has that many rows, and otherwise those for `X`, or for `X` and then `X_test`.
    trust_pickle : bool
        Whether `model` may be the path of a joblib or pickle file. Loading one can run arbitrary code.
    certificate : path, optional
        The file to which the proof of the optimum is written, for `svmqp check`. It holds the training rows.
        That solve has a `time_limit` of its own.
    diagnose : bool
        Whether to search for the cause of a failure.

    Returns
    -------
    Report
        With more than two classes, or several SVMs, its `parts` are the reports of the binary problems or of
        the SVMs.

    Raises
    ------
    InputError
        If the model cannot be read, omits a parameter that was not given, or was not trained on this data.
    """
    options = VerificationOptions.from_arguments(within, time_limit, diagnose)
    deadline = Deadline(options.time_limit)
    problem_options = ProblemOptions(
        formulation=formulation,
        C=C,
        epsilon=epsilon,
        nu=nu,
        kernel=kernel,
        gamma=gamma,
        coef0=coef0,
        degree=degree,
        loss=loss,
        bias=bias,
        bias_scale=bias_scale,
        class_weight=convert_class_weight(class_weight),
        tol=tol,
        precision=precision,
        coef_step=coef_step,
    )
    named_files = list_named_files(
        [model], scale, data=X, test=X_test, predictions=predictions, deployed=deployed
    )
    validate_paths([named_file.name for named_file in named_files], [certificate])
    try:
        bound_model = load_and_bind(
            model,
            X,
            y,
            sample_weight,
            problem_options,
            X_test=X_test,
            y_test=y_test,
            scale=scale,
            labels=labels,
            deadline=deadline,
            trust_pickle=trust_pickle,
        )
    except GraphTimeoutError:
        if certificate is not None:
            remove_file(certificate)  # that of an earlier run would be mistaken for this run's
        return add_file_hashes(build_graph_timeout_report("model", options.time_limit), named_files)
    report = _verify_with_deployment(bound_model, options, deadline, predictions, deployed)
    if certificate is not None:
        write_json(certificate, build_model_certificate(bound_model, options.time_limit))
    return add_file_hashes(add_evidence(report, bound_model, deployed), named_files)


def _verify_with_deployment(
    model: BoundModel, options: VerificationOptions, deadline: Deadline, predictions: Any, deployed: Any
) -> Report:
    if deployed is None:
        return verify_bound_model(model, options, deadline, predictions).report

    from svmqp.models.deployed.verification import DeployedVerifier

    deployed_verifier = DeployedVerifier(deployed, model, deadline)
    verification = verify_bound_model(model, options, deadline, predictions)
    return deployed_verifier.add_checks(
        verification.report, verification.metrics, options.within, options.diagnose
    )
