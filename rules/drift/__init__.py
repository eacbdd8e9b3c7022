"""Change over time, and between train and test."""
