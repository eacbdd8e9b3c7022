"""Files and frames to batches of raw cells: one reader a format."""
