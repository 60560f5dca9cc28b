<?xml version="1.0" encoding="utf-8"?>
<testsuites name="svmqp" tests="5" failures="0" errors="0">
 <testsuite name="Model: trained-with-c-30.json" tests="5" failures="0" errors="0" skipped="0">
  <properties>
   <property name="status" value="pass" />
   <property name="file.model" value="d1810ea1ba79df10547a054369fede20a8e092f384adce1c5b7ec0ada2f59c78  trained-with-c-30.json" />
   <property name="file.data" value="d0e20bf0d5a05354e3f5c02b65dfe01d5ec8924a5d4c289590ab0e17cbb0c361  moons.csv" />
   <property name="file.test" value="2bffc7d95650699b3914b43479cdddd38787142e164a7f47907db4821a6e1c79  moons-test.csv" />
   <property name="read_as" value="moons.csv: CSV, 120 rows, 2 features; column 'label' is the target" />
   <property name="read_as" value="moons-test.csv: CSV, 500 rows, 2 features; column 'label' is the target" />
   <property name="data_hash" value="f892e6fa420fc8017b6b336b36f89370f45517e80d842210d489f84b641e5de3" />
   <property name="command" value="svmqp verify moons.csv trained-with-c-30.json --kernel rbf --gamma 1 -C 30 --precision float32-kernel --test moons-test.csv --report passing-model.json" />
   <property name="coefficients_hash" value="847b914e1731ca4430e52c8b5839d6f092f7a37aba8da0a89e8dd69043a9373d" />
   <property name="training_data_hash" value="f46b1dc235c663e22d9f7a23be43f5a52276fab768bff78edfb8e63da9da0590" />
   <property name="test_data_hash" value="e0263e87d83296a1cec6edadda1bce3d2b77d535daa186a5f5c220bdb89088aa" />
   <property name="version.svmqp" value="0.2.0" />
   <property name="version.python" value="3.14.8" />
   <property name="version.numpy" value="2.5.5" />
   <property name="version.numba" value="0.68.1" />
   <property name="version.python-flint" value="0.9.0" />
  </properties>
  <testcase classname="svmqp.trained-with-c-30.json" name="verdict">
   <system-out>0 of 500 test labels differ from the optimum's. The test accuracy is 0.942, as is the optimum's. The answer is right: its decision values are proved within 0.0032 of an optimum's.
changed labels: 0 of 500 test rows; 0 of 120 training rows
on the test rows: the accuracy is 94.20%, as is the optimum's
data read as: moons.csv: CSV, 120 rows, 2 features; column 'label' is the target
and: moons-test.csv: CSV, 500 rows, 2 features; column 'label' is the target
problem: C-SVC, C = 30, RBF kernel, γ = 1, 120 rows, 2 features
objective: 308.983699792
optimum: 308.944003, proved in [308.944002519, 308.944002524]
excess: at most 0.04 above the optimum (0.013% of it)
decision values: within 0.0032 of an optimum's (relative error 0.0012; the limit is 0.05)
test values: within 0.0032 of an optimum's (relative error 0.0021; the limit is 0.05)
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
</testsuites>
