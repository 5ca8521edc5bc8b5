"""The studio: a server on this machine, and the page in `static/` that it serves."""
