"""Formats for CI services."""
