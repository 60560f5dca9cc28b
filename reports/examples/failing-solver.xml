<?xml version="1.0" encoding="utf-8"?>
<testsuites name="svmqp" tests="30" failures="3" errors="0">
 <testsuite name="Solver: mean_bias:solve" tests="30" failures="3" errors="0" skipped="22">
  <properties>
   <property name="status" value="fail" />
   <property name="seed" value="0" />
   <property name="command" value="svmqp test mean_bias:solve --seed 0 --save cases --report failing-solver.json" />
   <property name="examples" value="392" />
   <property name="version.svmqp" value="0.2.0" />
   <property name="version.python" value="3.14.8" />
   <property name="version.numpy" value="2.5.5" />
   <property name="version.numba" value="0.68.1" />
   <property name="version.python-flint" value="0.9.0" />
  </properties>
  <testcase classname="svmqp.mean_bias:solve" name="verdict">
   <failure type="fail" message="The solver fails on 178 of 396 problems, and the smallest failing case has 3 rows. Broken properties: optimal.">The solver fails on 178 of 396 problems, and the smallest failing case has 3 rows. Broken properties: optimal.
properties: 3 checked, 10 not checked
checks: 1,014 passed, 182 failed, 20 skipped
problems: 396, of up to 5,000 rows, from seed 0
declared: c-svc; linear, rbf
judged at: tol 0.001, float64</failure>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="answers">
   <system-out>The solver answers what it declared, with no crash, hang or refusal.</system-out>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="infeasible">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="constraints">
   <system-out>The answer is finite, and keeps the box and the equalities.</system-out>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="optimal">
   <failure type="wrong" message="Row 0 violates its optimality (KKT) condition by 0.667 (limit from tol and rounding: 0.001). Worst rows: 0, 1. Only the bias is wrong: it is -0.333 and should be -1.">Row 0 violates its optimality (KKT) condition by 0.667 (limit from tol and rounding: 0.001). Worst rows: 0, 1. Only the bias is wrong: it is -0.333 and should be -1.

optimal: wrong answer, on 3 rows. Row 0 violates its optimality (KKT) condition by 0.667 (limit from tol and rounding: 0.001). Worst rows: 0, 1.
Likely cause: Only the bias is wrong: it is -0.333 and should be -1.
svmqp replay cases/optimal-b48d6878.json mean_bias:solve</failure>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="model">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="values">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="predictions">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="w">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="multipliers">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="objective">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="converged">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="multiclass">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="planted">
   <failure type="wrong" message="It fails along with optimal, whose case shows why.">It fails along with optimal, whose case shows why.

optimal: wrong answer, on 3 rows. Row 0 violates its optimality (KKT) condition by 0.667 (limit from tol and rounding: 0.001). Worst rows: 0, 1.
Likely cause: Only the bias is wrong: it is -0.333 and should be -1.
svmqp replay cases/optimal-b48d6878.json mean_bias:solve</failure>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="row-order">
   <skipped message="Not checked: the first answer was not proved correct." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="label-flip">
   <skipped message="Not checked: the first answer was not proved correct." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="target-negation">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="target-shift">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="target-scale">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="rotation">
   <system-out>Correct on 1 problem of this family. The features rotated or reflected.</system-out>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="translation">
   <skipped message="Not checked: the first answer was not proved correct." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="feature-scale">
   <system-out>Correct on 1 problem of this family. The features multiplied by k, and γ or C divided by k².</system-out>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="row-copies">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="weightless-rows">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="precomputed-path">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="sparse-path">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="support-rows">
   <skipped message="Not checked: the first answer was not proved correct." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="larger-c">
   <system-out>Correct on 2 problems of this family. A larger C.</system-out>
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="wider-tube">
   <skipped message="Not checked: nothing that the solver declares or returns allows this check." />
  </testcase>
  <testcase classname="svmqp.mean_bias:solve" name="no-state">
   <skipped message="Not checked: the first answer was not proved correct." />
  </testcase>
 </testsuite>
</testsuites>
