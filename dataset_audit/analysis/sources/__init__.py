"""Sources: the patient, device or customer behind a row."""
