"""Regions of the feature space that the data leaves out."""
