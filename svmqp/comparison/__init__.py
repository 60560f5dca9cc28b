"""Several solutions side by side: `compare` for a user's models, `crosscheck` for the primal, dual and SMO.

Both verify each solution with `verify_solution`, measure each pair with `differences.measure_difference`, and
have `svmqp.render.comparison_report` aggregate the verdicts.
"""
