%YAML:1.0
---
opencv_ml_svm:
   format: 3
   svmType: C_SVC
   kernel:
      type: RBF
      gamma: 1.
   C: 1.
   term_criteria: { epsilon:1.1920928955078125e-07, iterations:1000 }
   var_count: 2
   class_count: 3
   class_labels: !!opencv-matrix
      rows: 3
      cols: 1
      dt: i
      data: [ 1, 2, 3 ]
   class_weights: !!opencv-matrix
      rows: 3
      cols: 1
      dt: d
      data: [ 1., 2., 3. ]
   sv_total: 4
   support_vectors:
      - [ 0., 1. ]
      - [ 1., 0. ]
      - [ 2., 2.5 ]
      - [ 3., 1. ]
   decision_functions:
      -
         sv_count: 2
         rho: 0.1353352814912796
         alpha: [ 1., -1. ]
         index: [ 0, 1 ]
      -
         sv_count: 3
         rho: 0.48163982650294201
         alpha: [ 1., -0.50093997839743043, -0.49906002160256957 ]
         index: [ 0, 2, 3 ]
      -
         sv_count: 3
         rho: 0.31786997239966974
         alpha: [ 1.3228211879445348, -0.65726293962849713,
             -0.6655582483160376 ]
         index: [ 1, 2, 3 ]
