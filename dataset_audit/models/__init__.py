"""Encoders, the probe, cross-validation and the experiments."""
