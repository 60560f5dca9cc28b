"""The decorators that turn a law into parametrized tests on fixed and on generated problems."""

import contextlib
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from properties.laws.example_counts import PreconditionError, count_checked_example
from properties.laws.methods import METHODS
from properties.laws.problems import (
    ALL_KINDS,
    draw_problem_and_rng,
    make_fixed_problems,
    make_problem_strategy,
)

SEEDS = tomllib.loads(Path(__file__).with_name("seeds.toml").read_text(encoding="utf-8"))


def make_law_settings(**overrides):
    """Return the Hypothesis settings of a law under the current profile.

    A law is split into up to 21 tests, so each needs fewer examples than the profile prescribes. Every health
    check is enabled, except the one that depends on the speed of the machine.
    """
    return hypothesis.settings(
        max_examples=hypothesis.settings().max_examples * 2 // 5,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
        **overrides,
    )


@dataclass(frozen=True)
class Law:
    """A property, and the problems for which it holds.

    Attributes
    ----------
    function : callable
        Asserts the property. It takes `(problem, solve, rng)` if `is_per_method`, and else `(problem, rng)`.
    kinds : sequence of str
        Keys of `PROBLEM_KINDS`.
    strategy_options : mapping
        Keyword arguments of `make_problem_strategy`.
    is_per_method : bool
        Whether the property is checked separately for each of `METHODS`.
    """

    function: Callable[..., None]
    kinds: Sequence[str]
    strategy_options: Mapping[str, object]
    is_per_method: bool

    @property
    def name(self):
        return self.function.__name__

    def check_kind(self, kind, method=None, **settings_overrides):
        """Check the law on the fixed problems of `kind`, and then on generated ones."""
        for problem in make_fixed_problems(kind, self.strategy_options):
            with contextlib.suppress(PreconditionError):
                self._check_problem(problem, method, np.random.default_rng(0))

        law_settings = make_law_settings(**settings_overrides)

        @law_settings
        @hypothesis.given(data=st.data())
        def check_generated_problems(data):
            problem, rng = draw_problem_and_rng(data, make_problem_strategy(kind, **self.strategy_options))
            self._check_problem(problem, method, rng)
            count_checked_example()

        if law_settings.derandomize:
            # Hypothesis would derive the seed from the source of the function above, which all laws share.
            seed = SEEDS.get(self.name, self.name) + kind
            check_generated_problems = hypothesis.seed(seed)(check_generated_problems)
        check_generated_problems()

    def _check_problem(self, problem, method, rng):
        if self.is_per_method:
            self.function(problem, METHODS[method], rng)
        else:
            self.function(problem, rng)


def define_law(kinds=ALL_KINDS, **strategy_options):
    """Return a decorator that turns `function(problem, rng)` into a test for each of `kinds`."""

    def decorate_law(function):
        law = Law(function, kinds, strategy_options, is_per_method=False)

        @pytest.mark.parametrize("kind", kinds)
        def run_test(kind):
            law.check_kind(kind)

        run_test.law = law
        return run_test

    return decorate_law


def define_law_per_method(kinds=ALL_KINDS, **strategy_options):
    """Return a decorator that turns `function(problem, solve, rng)` into a test for each kind and method.

    `solve` takes a problem and returns a `PrimalDualPoint`.
    """

    def decorate_law(function):
        law = Law(function, kinds, strategy_options, is_per_method=True)

        @pytest.mark.parametrize("method", METHODS)
        @pytest.mark.parametrize("kind", kinds)
        def run_test(kind, method):
            law.check_kind(kind, method)

        run_test.law = law
        return run_test

    return decorate_law


def load_laws(topic):
    """Return the laws that the file test_<topic>.py defines."""
    module = import_module(f"properties.laws.test_{topic}")
    return [test.law for test in vars(module).values() if isinstance(getattr(test, "law", None), Law)]
