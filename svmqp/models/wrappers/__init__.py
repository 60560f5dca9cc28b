"""SVMs inside pipelines, searches, calibrators, ensembles and other wrappers.

`binding.bind_wrapper` is the entry point. It finds the fitted SVMs (`discovery`), keeps those that take part
in `predict` (`tracing`), recovers the data that each was fitted on (`recovery`, by way of `refit`), and binds
each to that data. `voting` joins the SVMs of a one-vs-one or one-vs-rest wrapper into one multiclass model.
"""
