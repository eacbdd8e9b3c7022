"""Repeated rows and columns."""
