"""The mutants of SMO: errors in the clipping, the bounds and the bias of its reductions and pair step."""

from typing import NamedTuple

from properties.laws.mutants.mutant import Mutant, read_module_source
from properties.laws.problems import ALL_KINDS


class TextEdit(NamedTuple):
    """The replacement of `code`, which is unique in its module, and the topic of the laws that detect it."""

    description: str
    code: str
    replacement: str
    law_topic: str


_EDITS_BY_MODULE = {
    "pairs": [
        TextEdit(
            "step not clipped for the increasing variable",
            "step = min(max_step_i, max_step_j)",
            "step = max_step_j",
            "balance",
        ),
        TextEdit(
            "step not clipped for the decreasing variable",
            "step = min(max_step_i, max_step_j)",
            "step = max_step_i",
            "balance",
        ),
        TextEdit("clipped above the upper bound", "beta[i] = upper_i", "beta[i] = 1.01 * upper_i", "box"),
        TextEdit("clipped below the lower bound", "beta[j] = lower_j", "beta[j] = 1.01 * lower_j", "box"),
        TextEdit(
            "step overshoots the maximum",
            "step = slope / curvature",
            "step = 2.5 * slope / curvature",
            "smo_steps",
        ),
        TextEdit(
            "increases across 0 in one step", "upper_i = min(upper_i, 0.0)", "upper_i = upper[i]", "smo_steps"
        ),
        TextEdit(
            "decreases across 0 in one step", "lower_j = max(lower_j, 0.0)", "lower_j = lower[j]", "smo_steps"
        ),
        TextEdit("can increase at the upper bound", "if beta >= upper:", "if beta > upper:", "roles"),
        TextEdit("can decrease at the lower bound", "if beta <= lower:", "if beta < lower:", "roles"),
        TextEdit("bias summed over the free rows", "free_slope_sum / free_count", "free_slope_sum", "bias"),
        TextEdit(
            "bias outside its interval", "(max_right + min_left) / 2", "2 * min_left - max_right", "bias"
        ),
        TextEdit("zero bias if only bounded below", "multiplier = max_right", "multiplier = 0.0", "bias"),
        TextEdit("zero bias if only bounded above", "multiplier = min_left", "multiplier = 0.0", "bias"),
    ],
    "reductions": [
        TextEdit("no upper bound", "max_alpha = cost", "max_alpha = np.inf * cost", "box"),
        TextEdit(
            "C without the weights",
            "cost = problem.C * problem.weights[rows]",
            "cost = np.full(len(rows), problem.C)",
            "box",
        ),
        TextEdit("larger box for α", "lower = -max_alpha", "lower = -1.01 * max_alpha", "box"),
        TextEdit("larger box for α̂", "upper = max_alpha", "upper = 1.01 * max_alpha", "box"),
        TextEdit(
            "smaller box", "_bounds(y, max_alpha)", "_bounds(y, 0.99 * max_alpha)", "complementary_slackness"
        ),
        TextEdit("α < 0 in the positive class", "np.where(signs > 0, 0.0, -max_alpha)", "-max_alpha", "box"),
        TextEdit("α < 0 in the negative class", "np.where(signs > 0, max_alpha, 0.0)", "max_alpha", "box"),
        TextEdit(
            "upper bound for the squared loss",
            "max_alpha = np.full(len(rows), np.inf)",
            "max_alpha = cost",
            "roles",
        ),
        TextEdit("ridge of the squared loss doubled", "0.5 / cost", "1 / cost", "roles"),
        TextEdit(
            "ε halved",
            "np.full(len(rows), problem.epsilon)",
            "np.full(len(rows), problem.epsilon / 2)",
            "roles",
        ),
        TextEdit("Σ coef = 0.01", "coef, [0.0])", "coef, [0.01])", "balance"),
        TextEdit(
            "Σ coef = 0 without a free bias",
            "np.append(lower, -np.inf)\n        upper = np.append(upper, np.inf)",
            "np.append(lower, 0)\n        upper = np.append(upper, 0)",
            "roles",
        ),
        TextEdit("larger box in nu-SVC", "_bounds(y, weights)", "_bounds(y, 1.01 * weights)", "box"),
        TextEdit(
            "smaller Σ α in nu-SVC",
            "class_sum = problem.nu * weights.sum() / 2",
            "class_sum = problem.nu * weights.sum() / 2.02",
            "smo_steps",
        ),
        TextEdit(
            "larger box in nu-SVR", "split), problem.C * problem", "split), 1.01 * problem.C * problem", "box"
        ),
        TextEdit(
            "larger Σ α in nu-SVR", "problem.weights.sum() / 2", "problem.weights.sum() / 1.98", "balance"
        ),
        TextEdit("larger box in one-class", "upper=weights", "upper=1.01 * weights", "box"),
        TextEdit(
            "larger Σ α in one-class",
            "[problem.nu * weights.sum()]",
            "[1.01 * problem.nu * weights.sum()]",
            "balance",
        ),
        TextEdit(
            "bias negated",
            "bias = sum(state.equality_multipliers)",
            "bias = -sum(state.equality_multipliers)",
            "bias",
        ),
        TextEdit(
            "bias from only one group",
            "sum(state.equality_multipliers) / len(state.equality_multipliers)",
            "state.equality_multipliers[0]",
            "bias",
        ),
        TextEdit("bias not divided by ρ", "coef / rho, bias / rho", "coef / rho, bias", "bias"),
        TextEdit("ρ doubled", "(negative - positive) / 2", "negative - positive", "bias"),
        TextEdit("penalised bias omitted", "penalty * float(coef.sum())", "0.0", "balance"),
        TextEdit(
            "bias_scale not squared",
            "problem.bias_scale * problem.bias_scale",
            "problem.bias_scale",
            "balance",
        ),
    ],
    "dual": [
        TextEdit("start below the lower bound", "np.maximum(beta, self.lower)", "beta", "box"),
        TextEdit(
            "start above the upper bound",
            "np.minimum(np.maximum(beta, self.lower), self.upper)",
            "np.maximum(beta, self.lower)",
            "box",
        ),
        TextEdit(
            "start violates the equality constraint",
            "deficit = group_sum - beta.sum()",
            "deficit = 0.99 * (group_sum - beta.sum())",
            "balance",
        ),
    ],
    "textbook": [
        TextEdit("L ignores the bound of i", "max(lower_j, pair_sum - upper_i)", "lower_j", "smo_steps"),
        TextEdit("H ignores the bound of i", "min(upper_j, pair_sum - lower_i)", "upper_j", "smo_steps"),
        TextEdit("crosses 0 in one step", "if dual.epsilon[k] == 0:", "if True:", "smo_steps"),
    ],
}


def generate_smo_mutants():
    for submodule_name, edits in _EDITS_BY_MODULE.items():
        module_name = f"svmqp.smo.{submodule_name}"
        source = read_module_source(module_name)
        for edit in edits:
            occurrence_count = source.count(edit.code)
            if occurrence_count != 1:
                raise LookupError(
                    f"the mutant {edit.description!r} needs one occurrence of {edit.code!r} "
                    f"in {module_name}, which has {occurrence_count}"
                )
            yield Mutant(
                name=f"smo.{submodule_name}: {edit.description}",
                module_name=module_name,
                source=source.replace(edit.code, edit.replacement),
                law_topic=edit.law_topic,
                method="smo",
                kinds=ALL_KINDS,
            )
