"""Readers of the labels that people have, each giving `Annotations`. See docs/labels.md."""
