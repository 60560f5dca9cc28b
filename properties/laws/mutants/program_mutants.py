"""The mutants of the primal and the dual program: each constraint and objective term, deleted or altered.

They are derived from the syntax tree, so a new constraint or term gets its mutants automatically.
"""

import ast
from typing import NamedTuple

from properties.laws.mutants.mutant import Mutant, read_module_source
from properties.laws.problems import ALL_KINDS

_KINDS_BY_BUILDER = {kind.replace("-", "_"): (kind,) for kind in ALL_KINDS}
# Together, these two kinds call every function that several formulations share.
_SHARED_CODE_KINDS = ("c-svc", "epsilon-svr")
_OPERATORS = {ast.GtE: ">=", ast.LtE: "<=", ast.Eq: "=="}
_PERTURBATION = 0.01


class ExpressionEdit(NamedTuple):
    """The replacement of one expression, and the topic of the laws that must detect it."""

    node: ast.expr
    description: str
    replacement: str
    law_topic: str


def generate_program_mutants(method):
    """Yield the mutants of the program `method`, which is "primal" or "dual"."""
    module_name = f"svmqp.qp.{method}"
    source = read_module_source(module_name)
    for function in ast.parse(source).body:
        if not isinstance(function, ast.FunctionDef):
            continue
        builder_name = function.name.removeprefix("_build_")
        for edit in [*_generate_constraint_edits(function, method), *_generate_term_edits(function)]:
            yield Mutant(
                name=f"{method}.{builder_name}: {ast.unparse(edit.node)} {edit.description}",
                module_name=module_name,
                source=_apply_edit(source, edit),
                law_topic=edit.law_topic,
                method=method,
                kinds=_KINDS_BY_BUILDER.get(builder_name, _SHARED_CODE_KINDS),
            )


def _generate_constraint_edits(function, method):
    """Yield three edits for each constraint. An equality is shifted up ("relaxed") and down ("tightened")."""
    for node in ast.walk(function):
        if not isinstance(node, ast.Compare) or type(node.ops[0]) not in _OPERATORS:
            continue
        operator = _OPERATORS[type(node.ops[0])]
        left = ast.unparse(node.left)
        right = ast.unparse(node.comparators[0])
        topic = _get_feasibility_topic(method, left)

        # A deleted constraint becomes one that every point satisfies, so it still has a multiplier to read.
        trivial_condition = "== 0" if operator == "==" else "<= 1"
        yield ExpressionEdit(node, "deleted", f"0 * ({left} - ({right})) {trivial_condition}", topic)

        relaxation = -_PERTURBATION if operator == ">=" else _PERTURBATION
        yield ExpressionEdit(node, "relaxed", f"{left} {operator} {right} + {relaxation}", topic)

        # The solution under a tightened inequality is still feasible, but it has a positive multiplier on a
        # constraint that is inactive. The laws of balance themselves check that a sum reaches its bound.
        if topic != "balance":
            topic = "complementary_slackness"
        yield ExpressionEdit(node, "tightened", f"{left} {operator} {right} - {relaxation}", topic)


def _get_feasibility_topic(method, left_side):
    """Return the topic of the laws that state the constraint whose left side has the source `left_side`."""
    if method == "primal":
        return "primal_feasibility"
    if "sum(" in left_side:
        return "balance"
    return "box"


def _generate_term_edits(function):
    """Yield two edits for each operand of a sum in an objective, and for each objective of a single term."""
    objectives = list(_find_objective_expressions(function))
    operands = []
    for objective in objectives:
        for node in filter(_is_sum, ast.walk(objective)):
            operands += [node.left, node.right]
    terms = dict.fromkeys(node for node in (*objectives, *operands) if not _is_sum(node))
    for term in terms:
        for description, factor in (("deleted", 0), ("enlarged", 1 + _PERTURBATION)):
            yield ExpressionEdit(term, description, f"{factor} * ({ast.unparse(term)})", "strong_duality")


def _find_objective_expressions(function):
    """Yield each objective in `function`, and each part of one that is built separately."""
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("cp.Minimize", "cp.Maximize"):
            yield from node.args
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "linear_term":
            yield node.value
        elif _is_sum(node) and ast.unparse(node.left) == "regulariser":
            yield node


def _is_sum(node):
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _apply_edit(source, edit):
    node = edit.node
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    prefix = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    suffix = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    return f"{prefix.decode()}({edit.replacement}){suffix.decode()}"
