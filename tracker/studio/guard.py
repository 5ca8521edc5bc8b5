"""Who may use the studio: a page on this machine that has the token from the printed address."""

import secrets

from starlette.datastructures import URL, Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The app lies under `/TOKEN/`, so each of the page's requests carries the token.

    A cookie would not do, since browsers send it to every other port of this machine too.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self.token = app, token
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """A token that works once, for a browser's command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(scope) or self._app)(scope, receive, send_guarded)

    def _intercept(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port will do, as an SSH tunnel may have another. Another name may be DNS rebinding.
        if _host_name(host) not in _LOOPBACK:
            return _refusal(
                "The studio answers only at 127.0.0.1; use the address that it printed."
            )
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal("The studio does not answer other sites.")
        if self._is_token(scope["path"].split("/")[1] if "/" in scope["path"] else ""):
            return None
        offered = QueryParams(scope["query_string"]).get("token", "")
        if scope["path"] == "/" and (self._is_token(offered) or offered in self._tickets):
            self._tickets.discard(offered)
            return RedirectResponse(f"/{self.token}/")
        return _refusal("This address lacks the studio's token; use the whole one that it printed.")

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self.token.encode())


def _host_name(host: str) -> str | None:
    try:
        return URL(f"//{host}").hostname
    except ValueError:
        return None


def _refusal(reason: str) -> Response:
    return PlainTextResponse(reason, 403)
