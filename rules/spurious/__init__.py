"""Links to the target that will not hold."""
