<?xml version="1.0" encoding="utf-8"?>
<testsuites name="svmqp" tests="14" failures="4" errors="0">
 <testsuite name="Comparison: moons.csv" tests="4" failures="2" errors="0" skipped="0">
  <properties>
   <property name="status" value="fail" />
   <property name="file.model" value="d1810ea1ba79df10547a054369fede20a8e092f384adce1c5b7ec0ada2f59c78  trained-with-c-30.json" />
   <property name="file.model" value="3f42b046cf19069cfe83683d98024f118d522ed4f7afac493997d3929239d0f1  trained-with-c-1.json" />
   <property name="file.data" value="d0e20bf0d5a05354e3f5c02b65dfe01d5ec8924a5d4c289590ab0e17cbb0c361  moons.csv" />
   <property name="read_as" value="moons.csv: CSV, 120 rows, 2 features; column 'label' is the target" />
   <property name="data_hash" value="f892e6fa420fc8017b6b336b36f89370f45517e80d842210d489f84b641e5de3" />
   <property name="command" value="svmqp compare moons.csv trained-with-c-30.json trained-with-c-1.json --kernel rbf --gamma 1 -C 30 --precision float32-kernel --report comparison.json" />
   <property name="training_data_hash" value="f46b1dc235c663e22d9f7a23be43f5a52276fab768bff78edfb8e63da9da0590" />
   <property name="version.svmqp" value="0.2.0" />
   <property name="version.python" value="3.14.8" />
   <property name="version.numpy" value="2.5.5" />
   <property name="version.numba" value="0.68.1" />
   <property name="version.python-flint" value="0.9.0" />
  </properties>
  <testcase classname="svmqp.moons.csv" name="verdict">
   <failure type="fail" message="trained-with-c-30.json is right; trained-with-c-1.json misses the optimum by 90.5%.">trained-with-c-30.json is right; trained-with-c-1.json misses the optimum by 90.5%.
data read as: moons.csv: CSV, 120 rows, 2 features; column 'label' is the target
problem: C-SVC, C = 30, RBF kernel, γ = 1, 120 rows, 2 features
optimum: 308.944003, proved in [308.944002519, 308.944002524]
  model                   verdict       objective   excess ≤  f error ≤  vectors
  trained-with-c-30.json  pass          308.9837    0.04      0.0032     18
  trained-with-c-1.json   fail (wrong)  588.537814  280       4.4        38
What to do: Check that the data, parameters and tol are those of the fit.</failure>
  </testcase>
  <testcase classname="svmqp.moons.csv" name="model">
   <failure type="wrong" message="trained-with-c-1.json: 6 of 120 training labels differ from the optimum's. The answer is wrong: its decision values are up to 4.4 from the optimum's, and its objective is 588.538 where the optimum's is 308.944. The answer is optimal for C = 1, not 30.">trained-with-c-1.json: 6 of 120 training labels differ from the optimum's. The answer is wrong: its decision values are up to 4.4 from the optimum's, and its objective is 588.538 where the optimum's is 308.944. The answer is optimal for C = 1, not 30.
What to do: Check that the data, parameters and tol are those of the fit.</failure>
  </testcase>
  <testcase classname="svmqp.moons.csv" name="model 2">
   <system-out>trained-with-c-30.json: The answer is right: its decision values are proved within 0.0032 of an optimum's.</system-out>
  </testcase>
  <testcase classname="svmqp.moons.csv" name="difference">
   <system-out>trained-with-c-30.json and trained-with-c-1.json differ by up to 4.33 in their decision values. Not proved optimal: trained-with-c-1.json.</system-out>
  </testcase>
 </testsuite>
 <testsuite name="Model: trained-with-c-30.json" tests="5" failures="0" errors="0" skipped="0">
  <properties>
   <property name="status" value="pass" />
   <property name="read_as" value="moons.csv: CSV, 120 rows, 2 features; column 'label' is the target" />
   <property name="data_hash" value="f892e6fa420fc8017b6b336b36f89370f45517e80d842210d489f84b641e5de3" />
   <property name="coefficients_hash" value="847b914e1731ca4430e52c8b5839d6f092f7a37aba8da0a89e8dd69043a9373d" />
   <property name="training_data_hash" value="f46b1dc235c663e22d9f7a23be43f5a52276fab768bff78edfb8e63da9da0590" />
   <property name="version.svmqp" value="0.2.0" />
   <property name="version.python" value="3.14.8" />
   <property name="version.numpy" value="2.5.5" />
   <property name="version.numba" value="0.68.1" />
   <property name="version.python-flint" value="0.9.0" />
  </properties>
  <testcase classname="svmqp.trained-with-c-30.json" name="verdict">
   <system-out>The answer is right: its decision values are proved within 0.0032 of an optimum's.
changed labels: 0 of 120 training rows
data read as: moons.csv: CSV, 120 rows, 2 features; column 'label' is the target
problem: C-SVC, C = 30, RBF kernel, γ = 1, 120 rows, 2 features
objective: 308.983699792
optimum: 308.944003, proved in [308.944002519, 308.944002524]
excess: at most 0.04 above the optimum (0.013% of it)
decision values: within 0.0032 of an optimum's (relative error 0.0012; the limit is 0.05)
support vectors: 18 (10 at their bound)
judged at: tol 0.001, float32-kernel</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-30.json" name="finite">
   <system-out>Every number in the answer is finite.</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-30.json" name="box">
   <system-out>Every multiplier is within its bounds.</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-30.json" name="balance">
   <system-out>The coefficients sum to 0.</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-30.json" name="optimality">
   <system-out>The decision values are proved near an optimum's, and no stopping rule is violated.</system-out>
  </testcase>
 </testsuite>
 <testsuite name="Model: trained-with-c-1.json" tests="5" failures="2" errors="0" skipped="0">
  <properties>
   <property name="status" value="fail" />
   <property name="read_as" value="moons.csv: CSV, 120 rows, 2 features; column 'label' is the target" />
   <property name="data_hash" value="f892e6fa420fc8017b6b336b36f89370f45517e80d842210d489f84b641e5de3" />
   <property name="coefficients_hash" value="a54a8864f9485640f8d0e5a91cd67164e0307b574dde4d8fc9af1fe90955964a" />
   <property name="training_data_hash" value="f46b1dc235c663e22d9f7a23be43f5a52276fab768bff78edfb8e63da9da0590" />
   <property name="version.svmqp" value="0.2.0" />
   <property name="version.python" value="3.14.8" />
   <property name="version.numpy" value="2.5.5" />
   <property name="version.numba" value="0.68.1" />
   <property name="version.python-flint" value="0.9.0" />
  </properties>
  <testcase classname="svmqp.trained-with-c-1.json" name="verdict">
   <failure type="fail" message="6 of 120 training labels differ from the optimum's. The answer is wrong: its decision values are up to 4.4 from the optimum's, and its objective is 588.538 where the optimum's is 308.944.">6 of 120 training labels differ from the optimum's. The answer is wrong: its decision values are up to 4.4 from the optimum's, and its objective is 588.538 where the optimum's is 308.944.
changed labels: 6 of 120 training rows
data read as: moons.csv: CSV, 120 rows, 2 features; column 'label' is the target
problem: C-SVC, C = 30, RBF kernel, γ = 1, 120 rows, 2 features
objective: 588.537813943
optimum: 308.944003, proved in [308.944002519, 308.944002524]
excess: at most 280 above the optimum (91% of it)
decision values: within 4.4 of an optimum's (relative error 1.5; the limit is 0.05)
support vectors: 38 (0 at their bound)
judged at: tol 0.001, float32-kernel
Likely cause: The answer is optimal for C = 1, not 30.
What to do: Check that the data, parameters and tol are those of the fit.</failure>
  </testcase>
  <testcase classname="svmqp.trained-with-c-1.json" name="optimality">
   <failure type="wrong" message="Row 19 violates its optimality (KKT) condition by 2.15 (limit from tol and rounding: 0.001). Worst rows: 19, 86, 87, 50, 81.">Row 19 violates its optimality (KKT) condition by 2.15 (limit from tol and rounding: 0.001). Worst rows: 19, 86, 87, 50, 81.
Likely cause: The answer is optimal for C = 1, not 30.
What to do: Check that the data, parameters and tol are those of the fit.</failure>
  </testcase>
  <testcase classname="svmqp.trained-with-c-1.json" name="finite">
   <system-out>Every number in the answer is finite.</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-1.json" name="box">
   <system-out>Every multiplier is within its bounds.</system-out>
  </testcase>
  <testcase classname="svmqp.trained-with-c-1.json" name="balance">
   <system-out>The coefficients sum to 0.</system-out>
  </testcase>
 </testsuite>
</testsuites>
