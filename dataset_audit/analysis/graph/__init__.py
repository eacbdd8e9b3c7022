"""Rows joined by edges."""
