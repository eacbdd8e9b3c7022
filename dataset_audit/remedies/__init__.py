"""Splits, repairs, weights and comparisons that act on findings."""
