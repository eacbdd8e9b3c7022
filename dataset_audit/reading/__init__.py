"""Files and frames in, typed Arrow batches out."""
