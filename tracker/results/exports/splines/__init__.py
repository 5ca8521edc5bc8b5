"""Outlines that people can edit: a few points that keep their places, on only a few keyframes."""
