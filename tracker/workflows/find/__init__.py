"""Locating, learning, indexing and searching in still pictures."""
