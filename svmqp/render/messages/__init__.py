"""The sentences of findings and summaries, in one module for each area of `svmqp.core.results`."""
