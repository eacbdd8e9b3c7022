"""Exact and near-duplicate rows, and duplicate columns."""
