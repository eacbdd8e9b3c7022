"""`split`: train and test sets that do not leak."""
