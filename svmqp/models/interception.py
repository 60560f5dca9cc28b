"""Intercept the calls that scikit-learn code makes to its SVMs, for the duration of a `with` block.

`intercept_calls` replaces the methods of the SVM classes with hooks. A hook passes each call to the current
handler, which may inspect it, run it, or return something else. The last block to exit restores the methods.
"""

import dataclasses
import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from svmqp.base.signatures import get_signature
from svmqp.models.raw_data import RawData
from svmqp.models.readers.estimator_types import ESTIMATOR_FORMULATIONS, get_estimator_type

PREDICTION_METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba", "score_samples")
ESTIMATOR_METHODS = ("fit", *PREDICTION_METHODS)


class AbortCall(BaseException):
    """Raised by a handler to end the outermost call. It is no Exception, because searches catch those."""


class HookTarget(NamedTuple):
    """The function `name` of the class or module `owner`."""

    owner: Any
    name: str


@dataclasses.dataclass
class InterceptedCall:
    """A call of the original `function`, which has not run yet."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def estimator(self) -> Any:
        """The first argument, which for a method is `self`."""
        return self.args[0]

    @property
    def is_svm_method(self) -> bool:
        return self.name in ESTIMATOR_METHODS and get_estimator_type(self.estimator) is not None

    def get_arguments(self) -> dict[str, Any]:
        """Return the arguments that were passed, by parameter name."""
        return get_signature(self.function).bind(*self.args, **self.kwargs).arguments

    def get_training_data(self) -> RawData:
        """Return the arguments of a call of `fit`."""
        arguments = self.get_arguments()
        return RawData(arguments.get("X"), arguments.get("y"), arguments.get("sample_weight"))

    def run(self) -> Any:
        """Call the original function and return its result."""
        # The calls that an SVM makes to its own methods are part of this one, so no handler sees them.
        nested_handler = InterceptedCall.run if self.is_svm_method else get_current_handler()
        with use_handler(nested_handler):
            return self.function(*self.args, **self.kwargs)


type CallHandler = Callable[[InterceptedCall], Any]

_context_handler: ContextVar[CallHandler | None] = ContextVar("call_handler", default=None)
# For threads that the user starts, which do not inherit the context. The last one applies.
_process_handlers: list[CallHandler] = []
# What each hook replaced in its owner's `__dict__`: None if the owner inherited the function.
_replaced_attributes: dict[HookTarget, Any] = {}
_active_handlers: list[CallHandler] = []
_hook_lock = threading.Lock()


def get_current_handler() -> CallHandler:
    """Return the handler of this context, or else of the process, or else one that only runs the call."""
    return _context_handler.get() or [InterceptedCall.run, *_process_handlers][-1]


@contextmanager
def use_handler(handler: CallHandler) -> Iterator[None]:
    """Make `handler` the current handler. This installs no hook."""
    token = _context_handler.set(handler)
    try:
        yield
    finally:
        _context_handler.reset(token)


@contextmanager
def intercept_calls(
    handler: CallHandler, extra_targets: Sequence[HookTarget] = (), *, all_threads: bool = False
) -> Iterator[None]:
    """Pass `handler` each fit and prediction of an SVM, and each call of one of `extra_targets`.

    With `all_threads`, it also receives the calls of threads that have no handler of their own.
    """
    try:
        with _hook_lock:
            _active_handlers.append(handler)
            if all_threads:
                _process_handlers.append(handler)
            for target in [*_find_svm_methods(), *extra_targets]:
                _install_hook(target)
        with use_handler(handler):
            yield
    finally:
        with _hook_lock:
            _active_handlers.remove(handler)
            if all_threads:
                _process_handlers.remove(handler)
            if not _active_handlers:
                _remove_hooks()


@contextmanager
def intercept_calls_sequentially(handler: CallHandler) -> Iterator[None]:
    """Intercept the calls of SVMs, and make joblib run all its tasks in this thread."""
    from joblib import parallel_config

    with parallel_config(backend="sequential"), intercept_calls(handler):
        yield


def _find_svm_methods() -> list[HookTarget]:
    """Return the methods to hook. They differ between classes: a regressor has no `decision_function`."""
    return [
        HookTarget(svm_class, name)
        for svm_class in _find_svm_classes()
        for name in ESTIMATOR_METHODS
        if inspect.getattr_static(svm_class, name, None) is not None
    ]


def _find_svm_classes() -> list[type]:
    """Return the loaded estimator classes that have the name of one of scikit-learn's SVMs.

    A subclass with another name is left out: its `fit` may change the data before it calls its parent's.
    """
    from sklearn import base, linear_model, svm  # noqa: F401  (importing them registers their subclasses)

    classes = [base.BaseEstimator]
    for cls in classes:
        classes.extend(type.__subclasses__(cls))
    return [cls for cls in dict.fromkeys(classes) if cls.__name__ in ESTIMATOR_FORMULATIONS]


def _install_hook(target: HookTarget) -> None:
    """Replace the function with a hook, unless it is one. Raise AttributeError if it does not exist."""
    owner, name = target
    descriptor = inspect.getattr_static(owner, name)
    if not isinstance(descriptor, _Hook):
        _replaced_attributes[target] = vars(owner).get(name)
        setattr(owner, name, _Hook(name, descriptor, getattr(owner, name)))


def _remove_hooks() -> None:
    while _replaced_attributes:
        (owner, name), original = _replaced_attributes.popitem()
        if original is None:
            delattr(owner, name)
        else:
            setattr(owner, name, original)


class _Hook:
    """A replacement for a method or a module's function that passes each call to the current handler."""

    def __init__(self, name: str, descriptor: Any, function: Callable[..., Any]) -> None:
        @functools.wraps(function)
        def dispatch_call(*args: Any, **kwargs: Any) -> Any:
            return get_current_handler()(InterceptedCall(name, function, args, kwargs))

        self._descriptor = descriptor
        self._dispatch_call = dispatch_call

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        # The original raises AttributeError for an unavailable method, such as `predict_proba` without
        # probability=True, and wrappers test for that with `hasattr`.
        self._descriptor.__get__(instance, owner)
        return self._dispatch_call.__get__(instance, owner)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._dispatch_call(*args, **kwargs)
