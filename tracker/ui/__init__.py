"""The window: for choosing objects, watching a live run and reviewing a result.

Each is a `Stage`, a state machine from events to pictures that needs no screen. `Window` carries
both to and from OpenCV, which runs in a process of its own.
"""
