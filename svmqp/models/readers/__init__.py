"""The readers that turn a model object into a `DecisionModel`. The file readers are in `svmqp.formats`."""
