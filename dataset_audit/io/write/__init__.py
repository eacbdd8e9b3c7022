"""Raw cells to files and frames."""
