"""The constants of the verification. docs/verdict.md gives the rule and its calibration."""

from fractions import Fraction

DEFAULT_TIME_LIMIT = 300.0  # seconds

# Proximity to an optimum.

# The limit on |f − f*| / max(unit, |f*|) at each row.
DEFAULT_WITHIN = 0.05
# An answer fails if its changed labels reach both this fraction and this count.
FAILING_CHANGED_LABEL_FRACTION = Fraction(1, 100)
FAILING_CHANGED_LABEL_COUNT = 3
# Regression: the least scale of the optimum's residuals, as a fraction of the targets' median deviation.
MIN_RESIDUAL_FRACTION = 0.02
# One-class: if more than MAX_BOUNDARY_ROW_FRACTION of the rows lie on the boundary, the unit is
# BOUNDARY_UNIT_FRACTION of the range of f.
MAX_BOUNDARY_ROW_FRACTION = 0.95
BOUNDARY_UNIT_FRACTION = 0.1
# A quantity below this fraction of its terms is float64 rounding noise: a unit, an excess of ν, or f.
RELATIVE_ROUNDING_NOISE = 1e-12

# The reference solve.

# An enclosure is made this much narrower than what it must resolve: within · unit for the optimum's f in the
# first solve, and BOUNDARY_WIDTH for the answer's f.
WIDTH_FRACTION = 0.1
# The width, as a fraction of the unit, to which f* is enclosed to count changed labels. In one-class, a row
# whose sign is undecided at this width lies on the boundary.
BOUNDARY_WIDTH = 1e-4
# Up to this row count the solve does not start from the answer.
MAX_COLD_START_ROWS = 200
# Up to this row count a tight solve costs no more than a loose one.
MAX_SMALL_PROBLEM_ROWS = 3_000
# The relative gap of a tight solve, and the least of a first solve.
TIGHT_REFERENCE_GAP = 1e-9
# Approximately the least relative gap that can be proved without ball arithmetic.
MIN_GAP_WITHOUT_BALL_ARITHMETIC = 1e-13

# The solver's promise.

# The number of roundoffs of the solver's output that are allowed for one value.
ROUNDOFFS_PER_VALUE = 4
# The relative error allowed for a sum of multipliers, which drifts by one roundoff with each step.
SUM_RELATIVE_TOLERANCE = 1e-10
# A change of the decision values by this fraction of tol is negligible.
NEGLIGIBLE_TOL_FRACTION = 0.01
# The default tolerance of an interior-point solver, for its duality gap and for its constraints.
INTERIOR_POINT_TOL = 1e-8
# The loosest relative gap at which an interior-point solver reports success.
INTERIOR_POINT_RELATIVE_GAP = 5e-5
# LIBLINEAR measures each violation during a pass, and later steps may increase it to this multiple of tol.
LIBLINEAR_PASS_TOL_FACTOR = 2

# Diagnosis.

MAX_DIAGNOSIS_COUNT = 2
# The factor by which an explanation must reduce the residual.
MIN_REDUCTION_FACTOR = 3
# An explanation is first tested on about this many free support vectors, and as many other rows.
SCREENING_ROW_COUNT = 60

# The number of rows that a check names, and the number that a report's details list.
WORST_ROW_COUNT = 5
LISTED_ROW_COUNT = 50
