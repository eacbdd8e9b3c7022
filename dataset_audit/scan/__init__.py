"""Mergeable summaries of batches, and the runners that compute them."""
