"""Associations with the target that will not hold."""
