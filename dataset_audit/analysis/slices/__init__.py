"""Slices of the feature space."""
