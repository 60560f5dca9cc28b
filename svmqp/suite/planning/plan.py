"""The cases of a run: the fixed grid, followed by the cases that Hypothesis draws."""

from collections.abc import Collection
from functools import partial

from hypothesis import strategies as st

from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.core.results.suite.reasons import CaseGenerationFailure, SkipCode, SkipReason, UnsupportedCase
from svmqp.harness import FitOptions, SolverCapabilities
from svmqp.suite import strategies
from svmqp.suite.cases import Case
from svmqp.suite.difficulty import converges_quickly
from svmqp.suite.generation.families import DERIVED_FAMILIES
from svmqp.suite.generation.grid import DEFAULT_MAX_ROWS, GridEntry, iter_grid_entries
from svmqp.suite.generation.hypothesis_source import MAX_DRAWN_INTEGER
from svmqp.suite.generation.problems import generate_problem
from svmqp.suite.generation.random_source import RandomSource
from svmqp.suite.generation.spec_builder import SpecBuilder
from svmqp.suite.planning.case_builders import build_case, build_planted_case

_MAX_UNSORTED_ROWS = 12  # problems of up to this many rows come first, in random order
_MAX_DRAWN_ROWS = 100
_DRAWN_PROBLEM_TOL = 1e-3
# The second element of a seed sequence, which separates the random streams of one seed.
_GRID_STREAM = 0
_CASE_STREAM = 1


class CasePlan:
    """The cases for one solver and seed. `len(plan)` is the size of the grid.

    Attributes
    ----------
    strategies : list of SearchStrategy
        One Hypothesis strategy of cases for each formulation.
    """

    def __init__(
        self,
        capabilities: SolverCapabilities,
        seed: int,
        properties: Collection[str],
        max_rows: int = DEFAULT_MAX_ROWS,
    ) -> None:
        self._capabilities = capabilities
        self._seed = seed
        self._properties = properties
        self._max_rows = max_rows
        # These properties have cases of their own. All others are checked on every case.
        self._needs_ordinary_cases = bool({*properties} - {*DERIVED_FAMILIES, "multiclass", "planted"})

        random = RandomSource([seed, _GRID_STREAM])
        builders = [SpecBuilder(capabilities, name, random) for name in capabilities.formulations]
        entries = [
            entry
            for builder in builders
            for entry in iter_grid_entries(builder, max_rows)
            if self._is_selected(entry)
        ]
        shuffled_entries = [entries[index] for index in random.rng.permutation(len(entries))]
        # With increasing sizes, small failures come first, and a slow solver can skip the largest problems.
        self._entries = sorted(
            shuffled_entries, key=lambda entry: (entry.is_slow, max(_MAX_UNSORTED_ROWS, entry.row_count))
        )
        self.strategies = [
            self._build_strategy(builder)
            for builder in builders
            if builder.kernels and self._needs_ordinary_cases
        ]

    def __len__(self) -> int:
        return len(self._entries)

    def get_entry(self, index: int) -> GridEntry:
        return self._entries[index % len(self)]

    def build_case(self, index: int) -> Case | SkipReason:
        """Return the case at `index`, or the reason why there is none.

        Indices from `len(self)` on go through the grid again, with new random numbers.
        """
        entry = self.get_entry(index)
        random = RandomSource([self._seed, _CASE_STREAM, index])
        try:
            if entry.family == "planted":
                return self._filter_case(build_planted_case(entry.spec, self._capabilities, random))
            return self._build_case_for_problem(generate_problem(entry.spec, random), entry, random)
        except InputError as error:
            return CaseGenerationFailure(str(error))

    def _is_selected(self, entry: GridEntry) -> bool:
        if entry.row_count > self._max_rows:
            return False
        if entry.family in DERIVED_FAMILIES:
            return entry.family in self._properties
        if entry.class_count > 2:
            return "multiclass" in self._properties
        return self._needs_ordinary_cases or entry.family in self._properties

    def _build_strategy(self, builder: SpecBuilder) -> st.SearchStrategy[Case | SkipReason]:
        capabilities = self._capabilities
        required_features = []
        if "linear" not in capabilities.losses:
            required_features.append("squared")
        if "free" not in capabilities.biases:
            required_features.append(f"bias-{min(capabilities.biases)}")
        problems = strategies.problems(
            builder.formulation.name,
            kernels=builder.kernels,
            features=builder.features,
            always=required_features,
            max_rows=min(_MAX_DRAWN_ROWS, self._max_rows),
        )
        # The grid covers slowly converging problems. Here each would cost a timeout and make the report vary.
        problems = problems.filter(
            partial(converges_quickly, tol=_DRAWN_PROBLEM_TOL, precision=capabilities.precision)
        )
        entries = [
            GridEntry(fit_options=options) for options in self._list_fit_options(builder.formulation.name)
        ]
        random_sources = st.integers(0, MAX_DRAWN_INTEGER).map(RandomSource)
        return st.builds(self._build_case_for_problem, problems, st.sampled_from(entries), random_sources)

    def _list_fit_options(self, formulation: str) -> list[FitOptions]:
        """Return the distinct fit options of the grid, preceded by an equal number of default options."""
        distinct_options = {
            (entry.fit_options.life_cycle, entry.fit_options.class_weights): entry.fit_options
            for entry in self._entries
            if entry.spec.formulation == formulation and not entry.fit_options.batch_size
        }
        return [FitOptions()] * len(distinct_options) + list(distinct_options.values())

    def _build_case_for_problem(
        self, problem: Problem, entry: GridEntry, random: RandomSource
    ) -> Case | SkipReason:
        return self._filter_case(build_case(problem, entry, self._capabilities, random))

    def _filter_case(self, case: Case) -> Case | SkipReason:
        """Return `case` if it is within `max_rows` and the solver's capabilities, or else a skip reason."""
        call = case.call
        if call.problem.n > self._max_rows:
            return SkipCode.ROW_LIMIT_EXCEEDED
        unsupported_reason = self._capabilities.get_unsupported_reason(call.problem, call.fit_options)
        if unsupported_reason:
            return UnsupportedCase(unsupported_reason)
        return case
