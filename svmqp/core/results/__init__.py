"""Typed results of checks. They hold no text: `svmqp.render.messages` writes their sentences."""
