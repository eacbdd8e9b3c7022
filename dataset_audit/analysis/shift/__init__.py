"""Distribution shift between train and a held-out table."""
