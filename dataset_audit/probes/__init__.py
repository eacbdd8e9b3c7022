"""Models and searches on bounded samples."""
