"""Cells that are not what they seem."""
