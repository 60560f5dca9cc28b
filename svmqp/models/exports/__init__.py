"""Complete an exported model from its training data and the options."""
