"""A stand-in for a camera, and pictures that carry their own numbers."""

import queue
import time
from itertools import count, takewhile

import cv2
import numpy as np

PATIENCE = 120
"""Seconds; it is only ever used up by a test that fails."""


def until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def numbered(number):
    bits = np.unpackbits(np.array([number], np.uint8)) * 255
    return np.broadcast_to(bits.repeat(16)[None, :, None], (48, 128, 3)).copy()


def number_of(picture):
    return int(np.packbits(picture[24, 8::16, 0] > 128)[0])


class Webcam:
    """Behaves as `cv2.VideoCapture` is documented to: BGR, and `(False, None)` once unplugged."""

    def __init__(self, pictures):
        self._pictures, self.settings, self.released = iter(pictures), [], False

    def __call__(self, device, backend=cv2.CAP_ANY):
        self.device, self.backend = device, backend
        return self

    def isOpened(self):
        return True

    def set(self, setting, value):
        self.settings.append((setting, value))

    def get(self, setting):
        return 30.0

    def read(self):
        rgb = next(self._pictures, None)
        if rgb is None:
            return False, None
        if isinstance(rgb, Exception):
            raise rgb
        time.sleep(1 / 60)
        return True, rgb[..., ::-1].copy()

    def release(self):
        self.released = True


def plug_in(monkeypatch, pictures):
    monkeypatch.setattr(cv2, "VideoCapture", camera := Webcam(pictures))
    return camera


class Puppet:
    """A camera whose every picture is tracked, however slow the machine: `show` gives the next."""

    def __init__(self, monkeypatch, first):
        self._waiting = queue.SimpleQueue()
        self._waiting.put(first)
        plug_in(monkeypatch, takewhile(lambda p: p is not None, map(self._next, count())))

    def _next(self, _):
        return self._waiting.get()

    def show(self, picture):
        """None unplugs it."""
        self._waiting.put(picture)
