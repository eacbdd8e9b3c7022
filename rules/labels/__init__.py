"""Wrong, missing and confusable labels."""
