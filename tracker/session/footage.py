"""Exact frames of a video for several threads, at random."""

import threading
from collections import deque
from contextlib import suppress

from tracker.errors import TrackerError
from tracker.media.video import Frame, Video, open_video

_OFFERED = 3
_LONG = 2000  # frames; a reader finds its way through fewer sooner than another sets itself up


class Footage:
    def __init__(self, video: Video) -> None:
        self.path, self.size = video.path, video.size
        self.last = (video.expected or video.count()) - 1
        """Going by the file's header, until its frames have been counted."""
        self.rate = video.playback_rate
        self.real_time = video.real_time
        self._video, self._selection = video, video.selection
        self._lock = threading.Lock()
        self._offered: deque[Frame] = deque(maxlen=_OFFERED)
        self._closed = False
        threading.Thread(target=self._count, name="count", daemon=True).start()

    def reopened(self) -> Video:
        """For another thread to read in its own order."""
        return open_video(self.path, self._selection)

    def frame(self, index: int) -> Frame:
        for frame in list(self._offered):
            if frame.index == index:
                return frame
        with self._lock:
            return self._video.frame(index)

    def offer(self, frame: Frame) -> None:
        """A frame that was decoded elsewhere, and is about to be asked for."""
        self._offered.append(frame)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._video.close()

    def _count(self) -> None:
        """The reader that has counted knows where every frame is, so it takes over a long video."""
        with suppress(TrackerError):  # asking for a frame will tell the user
            counted = self.reopened()
            self.last = counted.count() - 1
            with self._lock:
                if not self._closed and self.last > _LONG:
                    self._video.close()
                    self._video = counted
