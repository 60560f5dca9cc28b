"""`svmqp.watch`: verify every SVM that is fitted inside a `with` block.

`audit` holds the public interface. `recorder` handles the intercepted calls, also inside joblib's workers.
`rescoring` scores the candidates of a hyperparameter search again with proved optima, and `searches` repeats
the selection on those scores.
"""
