"""Pure statistics on numpy arrays."""
