"""The largest accepted sizes of input. docs/limits.md lists them for users."""

from svmqp.base.errors import LimitError

MAX_ROWS = 5_000_000
MAX_FEATURES = 50_000_000
MAX_DENSE_ENTRIES = 1_000_000_000
MAX_STORED_GRAM_ROWS = 20_000  # precomputed and callable kernels hold an n × n matrix
MAX_QP_ROWS = 5_000  # the primal and dual QPs hold several n × n matrices
MAX_DEGREE = 100
MAX_KERNEL_DEPTH = 16
MAX_KERNEL_PARTS = 256
MAX_FILE_BYTES = 4 << 30  # after decompression
MAX_JSON_DEPTH = 64
MAX_PROTOCOL_LINE_BYTES = 64 << 20
MAX_PRECISION_BITS = 16_384
MAX_RATIO_DIGITS = 1_000_000  # one rational number in a certificate
MAX_PRECISE_ENTRIES = 20_000_000  # rows × support vectors, in ball or rational arithmetic


def enforce_limit(quantity: str, size: int, limit: int, advice: str = "") -> None:
    """Raise LimitError when `size` exceeds `limit`. `advice` is appended to the message."""
    if size > limit:
        message = f"{quantity}: {size:,} exceeds the limit of {limit:,}"
        if advice:
            message += f"; {advice}"
        raise LimitError(message)
