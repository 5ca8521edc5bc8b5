"""The studio's addresses. Each hands its work to a thread, so that the others keep answering."""

import json
import mimetypes
import secrets
import time
from asyncio import CancelledError
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tracker.errors import TrackerError
from tracker.session.base import Session, call, reason
from tracker.session.folder import kind_of
from tracker.studio.workspace import Workspace

_STATIC = Path(__file__).with_name("static")
_MOST_BODY = 16 << 20  # bytes in a command, or in a camera's picture
_LIVE_WAIT = 0.5  # seconds for which a request waits for the next live frame
_PANELS = 960, 130, 12  # the strip's width, height and lettering

Handler = Callable[[Request, bytes], Response]


def build_app(workspace: Workspace, token: str) -> Starlette:
    # Windows may have other types on record, with which browsers refuse to run the page.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    handlers = _Handlers(workspace)
    routes = [
        Route("/", lambda request: FileResponse(_STATIC / "index.html")),
        Mount("/static", StaticFiles(directory=_STATIC)),
        Route("/view", _threaded(lambda request, body: _json(workspace.view()))),
        Route("/do/{name}", _threaded(handlers.do), methods=["POST"]),
        Route("/ask/{name}", _threaded(handlers.ask), methods=["POST"]),
        Route("/picture", _threaded(handlers.picture)),
        Route("/thumbnail", _threaded(handlers.thumbnail)),
        Route("/live", _threaded(handlers.live), methods=["POST"]),
        Route("/download/{id:int}", _threaded(handlers.download)),
        Route("/upload", _reported(handlers.upload), methods=["PUT"]),
    ]
    return Starlette(routes=[Mount(f"/{token}", routes=routes)])


class _Handlers:
    """They import what draws pictures as it is needed, so that the page is served sooner."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def do(self, request: Request, body: bytes) -> Response:
        name, id = request.path_params["name"], _number(request, "session")
        value = self._workspace.do(id, name, _values(body))
        return _json({"value": value, "view": self._workspace.view()})

    def ask(self, request: Request, body: bytes) -> Response:
        name, id = request.path_params["name"], _number(request, "session")
        return _json(self._workspace.ask(id, name, _values(body)))

    def picture(self, request: Request, body: bytes) -> Response:
        from tracker.studio.pictures import encoded

        session, values = self._session(request), {"index": _number(request, "frame")}
        frame = call(session, "picture", "shown", values)
        picture = frame.picture
        if "preview" in request.query_params:
            order = _values(request.query_params["preview"].encode()) | {"frame": frame.index}
            picture = call(session, "picture", "preview", order)
        content, kind = encoded(picture, _number(request, "shrink"))
        facts = json.dumps({"time": frame.time, "size": picture.shape[1::-1]})
        return Response(content, media_type=kind, headers={"X-Frame": facts})

    def thumbnail(self, request: Request, body: bytes) -> Response:
        from tracker.studio.pictures import thumbnail

        path = self._workspace.folder.resolve_all(request.query_params.get("path", ""))
        content, kind = thumbnail(path, kind_of(path) != "picture")
        return Response(content, media_type=kind)

    def live(self, request: Request, body: bytes) -> Response:
        """The next tracked frame, as a form. A page that sent the picture does not get it back."""
        from tracker.render.panels import draw_strip
        from tracker.session.live import LiveSession
        from tracker.session.views import result_view
        from tracker.studio.pictures import decoded, encoded

        session = self._session(request)
        if not isinstance(session, LiveSession):
            raise TrackerError("nothing is live; reload the page")
        sent = decoded(body) if body else None
        shown = session.next_shown(_number(request, "after"), sent, _LIVE_WAIT)
        if shown is None:
            return Response(status_code=204)
        pictures = {}
        if shown.painted is not None or sent is None:
            picture = shown.frame.picture if shown.painted is None else shown.painted
            pictures["picture"] = encoded(picture, _number(request, "shrink"))
        if session.live.show_potential:
            panels = session.panels(_number(request, "object"))
            pictures["panels"] = encoded(draw_strip(panels, *_PANELS))
        facts = {
            "frame": shown.frame.index,
            "outlines": [result_view(result) for result in shown.results],
            "age": 1000 * (time.monotonic() - shown.arrived),
        }
        return _form({"facts": (json.dumps(facts).encode(), "application/json"), **pictures})

    def download(self, request: Request, body: bytes) -> Response:
        path = self._session(request).downloads.get(request.path_params["id"])
        if path is None or not path.is_file():
            raise TrackerError("that file is gone; make it again")
        return FileResponse(path, filename=path.name)

    async def upload(self, request: Request) -> Response:
        from tracker.media.outputs import claimed, replacing

        workspace, name = self._workspace, request.query_params.get("name", "")
        if not (length := request.headers.get("content-length", "")).isdigit():
            raise TrackerError("the upload does not say its length; copy the file into the folder")
        workspace.room_for(name, int(length))
        path = workspace.folder.free(name)
        with claimed([path]), replacing(path) as draft, draft.open("wb") as stream:
            async for chunk in request.stream():
                await run_in_threadpool(stream.write, chunk)
        return _json(path.name)

    def _session(self, request: Request) -> Session:
        return self._workspace.current(_number(request, "session"))


def _threaded(handle: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_BODY:
                raise TrackerError(f"the request is over {_MOST_BODY >> 20} MB; send less at once")
        return await run_in_threadpool(handle, request, bytes(body))

    return _reported(endpoint)


def _reported(
    handle: Callable[[Request], Awaitable[Response]],
) -> Callable[[Request], Awaitable[Response]]:
    """A failure reaches the page as a sentence that it can show."""

    async def endpoint(request: Request) -> Response:
        try:
            return await handle(request)
        except (ClientDisconnect, CancelledError):  # the tab, or the studio, has been closed
            return PlainTextResponse("The studio has stopped.", 503)
        except Exception as error:
            return PlainTextResponse(reason(error), 400 if isinstance(error, TrackerError) else 500)

    return endpoint


def _number(request: Request, name: str) -> int:
    try:
        return int(request.query_params.get(name, 0))
    except ValueError:
        raise TrackerError(f"{name} is not a whole number; reload the page") from None


def _values(body: bytes) -> dict[str, Any]:
    try:
        values = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise TrackerError("the request is not a JSON object; reload the page")
    return values


def _json(value: Any) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), media_type="application/json")


def _form(parts: dict[str, tuple[bytes, str]]) -> Response:
    """Several files in one answer, in the form that `Response.formData` reads."""
    boundary, chunks = secrets.token_hex(16), []
    for name, (content, kind) in parts.items():
        disposition = f'Content-Disposition: form-data; name="{name}"; filename="{name}"'
        head = f"--{boundary}\r\n{disposition}\r\nContent-Type: {kind}\r\n\r\n"
        chunks += [head.encode(), content, b"\r\n"]
    chunks.append(f"--{boundary}--\r\n".encode())
    return Response(b"".join(chunks), media_type=f"multipart/form-data; boundary={boundary}")
