"""Measurements that rules and remedies share, by topic. Each is computed once."""
