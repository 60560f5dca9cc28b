<?xml version="1.0"?>
<opencv_storage>
<opencv_ml_svm>
  <format>3</format>
  <svmType>C_SVC</svmType>
  <kernel>
    <type>RBF</type>
    <gamma>1.</gamma></kernel>
  <C>1.</C>
  <term_criteria><epsilon>1.1920928955078125e-07</epsilon>
    <iterations>1000</iterations></term_criteria>
  <var_count>2</var_count>
  <class_count>3</class_count>
  <class_labels type_id="opencv-matrix">
    <rows>3</rows>
    <cols>1</cols>
    <dt>i</dt>
    <data>
      1 2 3</data></class_labels>
  <class_weights type_id="opencv-matrix">
    <rows>3</rows>
    <cols>1</cols>
    <dt>d</dt>
    <data>
      1. 2. 3.</data></class_weights>
  <sv_total>4</sv_total>
  <support_vectors>
    <_>
      0. 1.</_>
    <_>
      1. 0.</_>
    <_>
      2. 2.5</_>
    <_>
      3. 1.</_></support_vectors>
  <decision_functions>
    <_>
      <sv_count>2</sv_count>
      <rho>0.1353352814912796</rho>
      <alpha>
        1. -1.</alpha>
      <index>
        0 1</index></_>
    <_>
      <sv_count>3</sv_count>
      <rho>0.48163982650294201</rho>
      <alpha>
        1. -0.50093997839743043 -0.49906002160256957</alpha>
      <index>
        0 2 3</index></_>
    <_>
      <sv_count>3</sv_count>
      <rho>0.31786997239966974</rho>
      <alpha>
        1.3228211879445348 -0.65726293962849713 -0.6655582483160376</alpha>
      <index>
        1 2 3</index></_></decision_functions></opencv_ml_svm>
</opencv_storage>
