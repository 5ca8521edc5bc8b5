"""Marking, editing and live sessions: commands in, a view out. No pixels drawn, and no web."""
