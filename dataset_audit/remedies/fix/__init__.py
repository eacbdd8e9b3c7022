"""`fix`: repairs, weights and resampling."""
