"""SIMD intrinsics, which numba lacks: a short vector of float32 or float64 that stays in registers.

Vectors support + − × ÷ with another vector, or with a scalar on the right. LLVM splits them into the
registers that the processor has. Loads and stores check no bounds, so an array must be padded to a multiple
of the vector length.

Each intrinsic returns its numba signature and a function that generates its LLVM instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import lower_builtin, models, register_model, type_callable

from svmqp.base.jit import compile_loop, define_intrinsic
from svmqp.compat.numba import get_host_cpu_features

MAX_LANES = 64
INDEX_BITS = 13  # the number of low bits of a score in which `embed_indices` stores its index
CACHE_LINE_BYTES = 64
# The loops of tiles.py keep four vectors of sums, which must fit in the registers.
_VECTOR_BYTES = 256 if "+avx512f" in get_host_cpu_features() else 64
_CONTRACT_FLAGS = ("contract",)  # lets LLVM fuse a multiplication and an addition


class _Exp2Parameters(NamedTuple):
    mantissa_bits: int
    exponent_bias: int
    taylor_degree: int
    min_argument: float


_EXP2_PARAMETERS = {32: _Exp2Parameters(23, 127, 6, -60.0), 64: _Exp2Parameters(52, 1023, 12, -500.0)}


class _VectorType(numba.types.Type):
    """The numba type of a vector, with the LLVM types of its floats and of their bit patterns."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"vector({dtype})")
        self.dtype = dtype
        self.lane_count = 8 * _VECTOR_BYTES // dtype.bitwidth
        element_type = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.float_type = ir.VectorType(element_type, self.lane_count)
        self.integer_type = ir.VectorType(ir.IntType(dtype.bitwidth), self.lane_count)


@register_model(_VectorType)
def _create_vector_model(manager: Any, vector_type: _VectorType) -> Any:
    return models.PrimitiveModel(manager, vector_type, vector_type.float_type)


@define_intrinsic
def get_lane_count(_typing_context: Any, array: Any) -> Any:
    """Return the number of entries of `array` that one vector holds."""

    def generate_code(context: Any, _builder: Any, _signature: Any, _arguments: Any) -> Any:
        return context.get_constant(numba.intp, _VectorType(array.dtype).lane_count)

    return numba.intp(array), generate_code


@define_intrinsic
def load_vector(_typing_context: Any, array: Any, start: Any) -> Any:
    """Return the vector that begins at array.flat[start]."""
    vector_type = _VectorType(array.dtype)

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_address(context, builder, array, arguments, vector_type), align=4)

    return vector_type(array, numba.intp), generate_code


@define_intrinsic
def store_vector(_typing_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write `vector` to the entries that begin at array.flat[start]."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _emit_address(context, builder, array, arguments, vector), align=4)

    return numba.void(array, numba.intp, _VectorType(array.dtype)), generate_code


@define_intrinsic
def fill_vector(_typing_context: Any, array: Any, value: Any) -> Any:
    """Return a vector with the dtype of `array` and `value` in every lane."""
    vector_type = _VectorType(array.dtype)

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _emit_broadcast(builder, arguments[1], vector_type.float_type)

    return vector_type(array, array.dtype), generate_code


@define_intrinsic
def maximum(_typing_context: Any, a: Any, b: Any) -> Any:
    """Return the larger value in each lane, and `b` where `a` is NaN."""

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _emit_maximum(builder, *arguments)

    return a(a, b), generate_code


@define_intrinsic
def embed_indices(_typing_context: Any, scores: Any, start: Any) -> Any:
    """Return `scores` with start, start + 1, ... in their low bits, which turns an infinite score into NaN.

    `start` is a multiple of the lane count. A maximum of such scores carries its own index.
    """

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        integer_type = scores.integer_type
        starts = _emit_broadcast(builder, builder.trunc(arguments[1], integer_type.element), integer_type)
        high_bits = builder.and_(builder.bitcast(arguments[0], integer_type), integer_type(-1 << INDEX_BITS))
        indices = builder.or_(starts, integer_type(list(range(scores.lane_count))))
        return builder.bitcast(builder.or_(high_bits, indices), scores.float_type)

    return scores(scores, numba.intp), generate_code


@define_intrinsic
def extract_argmax(_typing_context: Any, scores: Any) -> Any:
    """Return the index that is embedded in the largest score, or 0 if that score is −∞."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        half_length = scores.lane_count // 2
        while half_length:
            mask_type = ir.VectorType(ir.IntType(32), half_length)
            first_half, second_half = (
                builder.shuffle_vector(vector, vector, mask_type(list(range(start, start + half_length))))
                for start in (0, half_length)
            )
            vector = _emit_maximum(builder, first_half, second_half)
            half_length //= 2
        bits = builder.bitcast(vector, scores.integer_type.element)
        return builder.zext(builder.trunc(bits, ir.IntType(INDEX_BITS)), context.get_value_type(numba.intp))

    return numba.intp(scores), generate_code


@define_intrinsic
def exp2(_typing_context: Any, x: Any) -> Any:
    """Return 2^x by its Taylor series, for x up to about 0. x is clamped, as subnormal results are slow."""
    mantissa_bits, exponent_bias, degree, min_argument = _EXP2_PARAMETERS[x.dtype.bitwidth]

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        float_type = x.float_type
        argument = _emit_maximum(builder, arguments[0], float_type(min_argument))
        # Adding this constant rounds to an integer, and leaves its biased exponent in the low bits.
        rounding_constant = float_type(1.5 * 2.0**mantissa_bits + exponent_bias)
        shifted = builder.fadd(argument, rounding_constant)
        fraction = builder.fsub(argument, builder.fsub(shifted, rounding_constant))
        fraction_power, *coefficients = (
            float_type(math.log(2) ** k / math.factorial(k)) for k in range(degree, -1, -1)
        )
        for coefficient in coefficients:  # Horner's rule
            product = builder.fmul(fraction_power, fraction, flags=_CONTRACT_FLAGS)
            fraction_power = builder.fadd(product, coefficient, flags=_CONTRACT_FLAGS)
        integer_power = builder.shl(builder.bitcast(shifted, x.integer_type), x.integer_type(mantissa_bits))
        return builder.fmul(fraction_power, builder.bitcast(integer_power, float_type))

    return x(x), generate_code


@compile_loop()
def allocate_aligned(size: int, like: np.ndarray) -> np.ndarray:
    """Return an uninitialised array with the dtype of `like`, aligned to a cache line to halve load times."""
    buffer = np.empty(size + CACHE_LINE_BYTES // 4, like.dtype)
    padding_bytes = -np.intp(buffer.ctypes.data) & (CACHE_LINE_BYTES - 1)
    return buffer[padding_bytes // buffer.itemsize :][:size]


def pad_to_vectors(size: int) -> int:
    """Return `size` rounded up to a multiple of every vector length."""
    return -(-size // MAX_LANES) * MAX_LANES


def _register_operator(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    """Implement `operation` for a vector on the left, by the IRBuilder method named `instruction`."""

    def infer_result_type(left: Any, _right: Any) -> Any:
        return left if isinstance(left, _VectorType) else None

    type_callable(operation)(lambda _typing_context: infer_result_type)

    @lower_builtin(operation, _VectorType, numba.types.Any)
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type, right_type = signature.args
        left, right = arguments
        if right_type != vector_type:
            scalar = context.cast(builder, right, right_type, vector_type.dtype)
            right = _emit_broadcast(builder, scalar, vector_type.float_type)
        return getattr(builder, instruction)(left, right, flags=_CONTRACT_FLAGS)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


def _emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _emit_broadcast(builder: Any, scalar: Any, llvm_type: Any) -> Any:
    vector = builder.insert_element(llvm_type(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), llvm_type.count)(None))


def _emit_address(context: Any, builder: Any, array_type: Any, arguments: Any, vector_type: Any) -> Any:
    """Return the address of array.flat[start] as a vector pointer. `arguments` begin with those two."""
    array, start = arguments[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), vector_type.float_type.as_pointer())
