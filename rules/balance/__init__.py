"""Classes and subgroups with too few rows."""
