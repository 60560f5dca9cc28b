"""LIBSVM's model file, as written by its C, Java and older versions, by SVM.NET and by ThunderSVM."""

import re

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.inputs import FloatArray
from svmqp.core import libsvm_layout
from svmqp.core.decision_model import DecisionModel, Tool
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise, roundoff
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.digits import estimate_print_roundoff
from svmqp.formats.models.header import Header, read_header
from svmqp.formats.models.lines import LineReader, VectorBlock

_KEYS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label"),
    *("probA", "probB", "prob_density_marks", "nr_sv"),
)
_FORMULATIONS_BY_TYPE = {entry.libsvm_type[1]: entry for entry in FORMULATIONS.values() if entry.libsvm_type}
_KERNEL_NAMES_BY_TYPE = {
    **{entry.libsvm_type[1]: name for name, entry in kernels.LIBSVM_KERNELS.items() if entry.libsvm_type},
    "poly": "poly",  # SVM.NET's name for "polynomial"
}
_DEFAULT_TOL = 1e-3
_VECTOR_DIGITS = 8
# SVM.NET prints six decimals, however small the number.
_SIX_DECIMALS_PATTERN = re.compile(r"-?\d+\.\d{6}")
_SIX_DECIMALS_ERROR = 5e-7
_MAX_SIX_DECIMALS_ROUNDOFF = 0.01


def parse_model(text: str) -> DecisionModel:
    reader = LineReader(text)
    # ThunderSVM adds a linear model's w under the key `coef`, and does not use it to predict.
    header = read_header(reader, _KEYS, "SV", two_line_keys=["coef"])
    formulation = header.parse_choice("svm_type", _FORMULATIONS_BY_TYPE)
    kernel = header.parse_kernel(header.parse_choice("kernel_type", _KERNEL_NAMES_BY_TYPE))
    is_classifier = formulation.task == "classification"
    class_count = _parse_class_count(header, is_classifier)
    vector_count = header.parse_integer("total_sv", 0, limits.MAX_ROWS)
    biases = -np.array(header.parse_floats("rho", libsvm_layout.count_class_pairs(class_count)))
    labels: tuple[int, ...] = ()
    class_sizes: list[int] = []
    if is_classifier:
        labels = header.parse_labels("label", class_count)
        class_sizes = _parse_class_sizes(header, class_count, vector_count)

    block = reader.read_vectors(vector_count, class_count - 1)
    if isinstance(kernel, kernels.Precomputed):
        vectors = _extract_serial_numbers(reader, block)
        first_index = 0
    else:
        vectors = block.vectors
        first_index = int(block.rows.indices.min(initial=1))
    if is_classifier:
        vector_classes = libsvm_layout.expand_class_sizes(class_sizes)
        functions = libsvm_layout.unpack_pair_functions(block.dual_coef, vector_classes, biases)
    else:
        functions = [libsvm_layout.build_single_function(block.dual_coef[0], biases[0])]

    kernel_tokens = [header.get_token(key) for key in kernel.parameters if key != "degree"]
    promise = _infer_rounding(kernel_tokens, header.get_tokens("rho", len(biases)), block.coef_tokens)
    # Some builds of svm-train read their options as float32.
    promise = promise.replace(parameter_roundoff=FLOAT32_ROUNDOFF)
    return DecisionModel(
        tool=Tool.LIBSVM,
        task=formulation.task,
        parameters={"formulation": formulation.name, "kernel": kernel},
        functions=functions,
        labels=labels,
        stored_vectors=vectors,
        class_sizes=class_sizes,
        vector_line_numbers=block.rows.line_numbers.tolist(),
        vector_roundoff=roundoff(_VECTOR_DIGITS),
        # A fixed number of decimals gives the vectors the same absolute error as the bias.
        vector_absolute_error=promise.value_error,
        first_index=first_index,
        sigmoids=_parse_sigmoids(header, len(functions)) if is_classifier else None,
        tolerance=SolverTolerance(_DEFAULT_TOL, "float32-kernel", promise),
    )


def _parse_class_count(header: Header, is_classifier: bool) -> int:
    """Return nr_class, which is 2 in regression and one-class models."""
    class_count = header.parse_integer("nr_class", 1, limits.MAX_ROWS if is_classifier else 2)
    if class_count == 1:
        header.raise_error("nr_class", "the model has only one class, so there is no problem to verify")
    return class_count


def _parse_class_sizes(header: Header, class_count: int, vector_count: int) -> list[int]:
    class_sizes = header.parse_integers("nr_sv", class_count, 0, limits.MAX_ROWS)
    if sum(class_sizes) != vector_count:
        header.raise_error("nr_sv", f"nr_sv adds up to {sum(class_sizes)}, but total_sv is {vector_count}")
    return class_sizes


def _parse_sigmoids(header: Header, pair_count: int) -> FloatArray | None:
    """Return (probA, probB) for each pair of classes, which `svm-train -b 1` writes."""
    if "probA" not in header or "probB" not in header:
        return None
    return np.column_stack([header.parse_floats(key, pair_count) for key in ("probA", "probB")])


def _extract_serial_numbers(reader: LineReader, block: VectorBlock) -> FloatArray:
    """Return the one column that a precomputed kernel's vectors have."""
    column = inputs.to_dense(block.vectors[:, :1])
    serial_numbers = column[:, 0]
    is_invalid = (serial_numbers < 1) | (serial_numbers > limits.MAX_ROWS) | (serial_numbers % 1 != 0)
    if is_invalid.any():
        reader.raise_error(
            "with a precomputed kernel, a support vector must be 0:N for the serial number N >= 1 of a row",
            int(block.rows.line_numbers[is_invalid.argmax()]),
        )
    return column


def _infer_rounding(kernel_tokens: list[str], bias_tokens: list[str], coef_tokens: list[str]) -> Promise:
    """Return the errors due to the digits with which gamma, coef0, rho and the coefficients are printed."""
    if all(map(_SIX_DECIMALS_PATTERN.fullmatch, [*kernel_tokens, *bias_tokens, *coef_tokens])):
        smallest_parameter = min(_parse_nonzero_magnitudes(kernel_tokens))
        mean_coef = float(np.mean(_parse_nonzero_magnitudes(coef_tokens)))
        return Promise(
            kernel_roundoff=min(_SIX_DECIMALS_ERROR / smallest_parameter, _MAX_SIX_DECIMALS_ROUNDOFF),
            coef_roundoff=min(_SIX_DECIMALS_ERROR / mean_coef, _MAX_SIX_DECIMALS_ROUNDOFF),
            value_error=_SIX_DECIMALS_ERROR,
        )
    # Before version 3.23 the header had six digits. One long number in it shows a later, exact writer.
    header_roundoff = estimate_print_roundoff([*kernel_tokens, *bias_tokens])
    if not header_roundoff:
        return Promise()
    return Promise(
        coef_roundoff=estimate_print_roundoff(coef_tokens),
        bias_roundoff=estimate_print_roundoff(bias_tokens),
        kernel_roundoff=header_roundoff if kernel_tokens else 0.0,
    )


def _parse_nonzero_magnitudes(tokens: list[str]) -> list[float]:
    """Return the absolute values that are not 0, or [1.0] if there are none."""
    return [abs(float(token)) for token in tokens if float(token)] or [1.0]
