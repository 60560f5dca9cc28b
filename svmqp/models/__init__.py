"""The verification of fitted estimators and model files.

`loading.load_and_bind` reads a model into a `DecisionModel` and binds it to its training data, and
`verification.verify_model` verifies each binary problem of the resulting `BoundModel`.
"""
