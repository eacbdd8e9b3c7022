"""Measurements of a dataset that rules share. Each is computed once."""
