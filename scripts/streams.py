"""A network camera on this machine: pictures sent over HTTP, on 127.0.0.1, in real time."""

import io
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import numpy as np


def encode(frames: Iterable[np.ndarray], rate: float, codec: str) -> list[bytes]:
    """A packet for each RGB picture, as a camera makes them: none waits for a later one."""
    encoder, packets = av.CodecContext.create(codec, "w"), []
    encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encoder.time_base = 1 / Fraction(rate).limit_denominator(1001)
    h264 = {"preset": "veryfast", "tune": "zerolatency", "crf": "23", "g": "30"}
    encoder.options = {"qmin": "3", "qmax": "3"} if codec == "mjpeg" else h264
    encoder.thread_count = 1
    for index, picture in enumerate(frames):
        if not index:
            encoder.height, encoder.width = picture.shape[:2]
        frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format=encoder.pix_fmt)
        frame.pts = index
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]


class Camera:
    """Sends its pictures round and round: H.264 in FLV, or multipart JPEG. Use it in `with`."""

    def __init__(self, frames: Iterable[np.ndarray], rate: float = 30, codec: str = "libx264"):
        self.packets, self.rate, self.codec = encode(frames, rate, codec), rate, codec
        self.sent: list[float] = []
        """When each picture of the latest connection was due to leave, by `time.monotonic`."""
        self.plugged = threading.Event()
        """While it is clear, connections are dropped."""
        self.plugged.set()
        self.requests: list[str] = []
        camera = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                camera.requests.append(self.path)
                with suppress(OSError, av.FFmpegError):
                    camera._serve(self)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/video"

    def __enter__(self) -> "Camera":
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.plugged.clear()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, client: BaseHTTPRequestHandler) -> None:
        if not self.plugged.is_set():
            client.send_error(503)
            return
        jpeg = self.codec == "mjpeg"
        client.send_response(200)
        kind = "multipart/x-mixed-replace;boundary=frame" if jpeg else "video/x-flv"
        client.send_header("Content-Type", kind)
        client.end_headers()
        self.sent, began = [], time.monotonic()
        for index, chunk in enumerate(self._parts() if jpeg else self._tags()):
            due = began + index / self.rate
            time.sleep(max(due - time.monotonic(), 0))
            if not self.plugged.is_set():
                return
            self.sent.append(due)
            client.wfile.write(chunk)

    def _parts(self) -> Iterable[bytes]:
        for index in count():
            data = self.packets[index % len(self.packets)]
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
            yield head.encode() + data + b"\r\n"

    def _tags(self) -> Iterable[bytes]:
        pieces: list[bytes] = []
        sink = type("Sink", (), {"write": staticmethod(pieces.append)})()
        options = {"flush_packets": "1", "flvflags": "no_duration_filesize"}
        with (
            av.open(io.BytesIO(b"".join(self.packets[:2])), format="h264") as sample,
            av.open(sink, "w", "flv", container_options=options) as output,
        ):
            stream = output.add_stream_from_template(sample.streams.video[0])
            for index in count():
                packet = av.Packet(self.packets[index % len(self.packets)])
                packet.stream, packet.time_base = stream, Fraction(1, 1000)
                packet.pts = packet.dts = round(1000 * index / self.rate)
                packet.is_keyframe = index % len(self.packets) % 30 == 0
                output.mux(packet)
                yield b"".join(pieces)
                pieces.clear()
