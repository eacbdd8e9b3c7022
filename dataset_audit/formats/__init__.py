"""The JSON Schemas of the documents that the tool writes."""
