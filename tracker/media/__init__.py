"""Pictures and videos in and out, through Pillow and PyAV."""

import cv2  # noqa: F401  (before av: the other way round, OpenCV's window hangs on Linux)
