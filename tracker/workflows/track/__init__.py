"""Tracking a file or a live source."""
