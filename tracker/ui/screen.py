"""OpenCV's window, as a program of its own.

Pictures lie in a shared file, which it is given as its standard error. A line of JSON on its input
announces each, and events leave as such lines on its output.

It is kept apart because Qt aborts a process that has no display, and hangs one that loaded PyAV
first (the two wheels bundle different X libraries under one name). It imports nothing of ours.
"""

import ctypes
import json
import math
import mmap
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

NAME = "tracker"
POLL = 0.005  # seconds; OpenCV keeps only the last key between two polls
FRAME_GAP = 0.04  # a poll takes 2 ms, so none is begun while a live frame is due
SMALL_SCREEN = (1366, 728)  # what a laptop leaves free; assumed where Qt cannot be asked

_MOUSE = {
    cv2.EVENT_MOUSEMOVE: "move",
    cv2.EVENT_LBUTTONDOWN: "press",
    cv2.EVENT_LBUTTONUP: "release",
    cv2.EVENT_RBUTTONDOWN: "grab",
    cv2.EVENT_MBUTTONDOWN: "grab",
    cv2.EVENT_RBUTTONUP: "drop",
    cv2.EVENT_MBUTTONUP: "drop",
}
# The codes of X11, Windows and macOS.
_KEYS = {
    "enter": (10, 13, 0xFF8D),
    "esc": (27,),
    "tab": (9,),
    "space": (32,),
    "del": (8, 127, 0xFFFF, 0x2E0000, 0xF728),
    "left": (0xFF51, 0x250000, 0xF702),
    "right": (0xFF53, 0x270000, 0xF703),
    "home": (0xFF50, 0x240000, 0xF729),
    "end": (0xFF57, 0x230000, 0xF72B),
    "pageup": (0xFF55, 0x210000, 0xF72C),
    "pagedown": (0xFF56, 0x220000, 0xF72D),
}
_KEY_NAMES = {code: name for name, codes in _KEYS.items() for code in codes}


class _Point(ctypes.Structure):
    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class _Rectangle(ctypes.Structure):
    _fields_ = [("first", _Point), ("last", _Point)]


class _Widget(ctypes.c_void_p):
    """As a subclass, ctypes hands it on as a pointer and not as a number."""


_QT_CALLS = {
    "sync": ("_ZN{space}15QGuiApplication4syncEv", None),
    "desktop": ("_ZN{space}12QApplication7desktopEv", _Widget),
    "free_area": ("_ZNK{space}14QDesktopWidget17availableGeometryEi", _Rectangle),
    "pointer": ("_ZN{space}7QCursor3posEv", _Point),
    "widget_at": ("_ZN{space}12QApplication8widgetAtERK{enter}6QPoint{leave}", _Widget),
    "view_of": ("_ZNK{space}7QWidget10focusProxyEv", _Widget),
    "call_soon": ("_ZN{space}6QTimer10singleShotEiPK{enter}7QObject{leave}PKc", None),
}
# The newer wheels give Qt a namespace of its own.
_QT_SPELLINGS = (
    {"space": "14QtOpenCVPython", "enter": "NS_", "leave": "E"},
    {"space": "", "enter": "", "leave": ""},
)


class Qt:
    """What OpenCV has no call for. With any toolkit but Qt 5 it is done without."""

    def __init__(self) -> None:
        self._calls: dict[str, Any] = {}
        for spelling in _QT_SPELLINGS:
            with suppress(AttributeError, OSError):
                library = ctypes.CDLL(cv2._native.__file__)
                self._calls = {
                    name: ctypes.CFUNCTYPE(gives)((symbol.format(**spelling), library))
                    for name, (symbol, gives) in _QT_CALLS.items()
                }

    def screen_size(self) -> tuple[int, int]:
        if not (qt := self._calls):
            return SMALL_SCREEN
        area = qt["free_area"](qt["desktop"](), -1)
        return area.last.x - area.first.x + 1, area.last.y - area.first.y + 1

    def paint(self) -> None:
        """Return once the display has the picture; `pollKey` would sleep for 2 ms more."""
        if self._calls:
            self._calls["sync"]()

    def cancel_zoom(self) -> None:
        """Qt's own zoom would enlarge the bars as well, and turn every drag into a pan."""
        qt = self._calls
        under = qt and qt["widget_at"](ctypes.byref(qt["pointer"]()))
        if under and (view := qt["view_of"](under)):
            for slot in (b"1ZoomOut()", b"1resetZoom()"):  # the first also restores the pointer
                qt["call_soon"](0, view, slot)


def tell(kind: str, *values: object) -> None:
    os.write(1, json.dumps([kind, *values]).encode() + b"\n")


def listen(pages: queue.SimpleQueue, shared: int) -> None:
    slots = np.empty(0, np.uint8)
    for line in sys.stdin.buffer:
        title, stamp, shape, slot = json.loads(line)
        if slots.shape != tuple(shape):  # `np.memmap` would seek, under the parent's feet
            memory = mmap.mmap(shared, math.prod(shape), access=mmap.ACCESS_READ)
            slots = np.frombuffer(memory, np.uint8).reshape(shape)
        pages.put((title, stamp, slots[slot]))
    os._exit(0)  # at once, even if the display has hung


def on_mouse(event: int, x: int, y: int, flags: int, qt: Qt) -> None:
    if event == cv2.EVENT_MOUSEWHEEL:
        qt.cancel_zoom()
        tell("wheel", "+" if flags > 0 else "-", x, y)
    elif event in _MOUSE:
        tell(_MOUSE[event], "", x, y)


def show(pages: queue.SimpleQueue, qt: Qt) -> None:
    """Until the window is closed."""
    title, stamp, pixels = pages.get()
    size, titled = pixels.shape[1::-1], None
    cv2.namedWindow(NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.setMouseCallback(NAME, on_mouse, qt)
    cv2.resizeWindow(NAME, *size)
    cv2.moveWindow(
        NAME, *((free - side) // 2 for free, side in zip(qt.screen_size(), size, strict=True))
    )
    while True:
        if pixels is not None:
            cv2.imshow(NAME, pixels)
            qt.paint()
            if stamp is not None:
                tell("shown", "", stamp)
        code = cv2.pollKey()
        if cv2.getWindowProperty(NAME, cv2.WND_PROP_VISIBLE) == 0:
            return
        if title != titled:
            cv2.setWindowTitle(NAME, titled := title)
        if code in _KEY_NAMES or 32 < code < 127:
            tell("key", _KEY_NAMES.get(code) or chr(code).lower())
        if (now := cv2.getWindowImageRect(NAME)[2:]) != size:
            tell("size", "", *(size := now))
        flowing, pixels = pixels is not None and stamp is not None, None
        with suppress(queue.Empty):
            title, stamp, pixels = pages.get(timeout=FRAME_GAP if flowing else POLL)
            while not pages.empty():
                title, stamp, pixels = pages.get()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to end
    shared = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    cv2.setNumThreads(1)
    try:
        cv2.namedWindow(NAME)  # starts the toolkit
        cv2.destroyWindow(NAME)
    except cv2.error:
        tell("headless")
        return
    qt, pages = Qt(), queue.SimpleQueue()  # type: ignore[var-annotated]
    tell("ready", "", *qt.screen_size())
    threading.Thread(target=listen, args=(pages, shared), daemon=True).start()
    with suppress(cv2.error):  # Qt has no answers once its last window is closed
        show(pages, qt)
    os._exit(0)


if __name__ == "__main__":
    main()
