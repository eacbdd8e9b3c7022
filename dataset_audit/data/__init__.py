"""What a rule may ask: the dataset, its tables, target, roles and time axis."""
