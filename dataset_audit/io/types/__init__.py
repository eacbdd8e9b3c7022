"""Type inference: raw cells to typed Arrow batches."""
