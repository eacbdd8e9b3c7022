"""Ways in which the answer reaches the model."""
