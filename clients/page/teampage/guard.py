"""Who may reach the page: a browser on this machine that has been given the link."""

import re
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from teampage.local_user import is_another_user
from teampage.rendering import STATIC, render

# Any port, since a tunnel may change it. A rebound DNS name cannot pass for one of these names.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _matches(given: str | None, secret: str) -> bool:
    return compare_digest((given or "").encode(), secret.encode())


def _is_static(request: Request) -> bool:
    path: str = request.scope["path"]
    return path.startswith(f"{STATIC}/")


class Guard:
    """Refuses other requests, trades the link's token for a cookie, and adds the security headers.

    A browser sends a host's cookies to all of its ports, but only under a cookie's own path. So the page lives under a
    random path, the base, which no other server on this machine knows.
    """

    def __init__(self, app: ASGIApp, token: str, port: int, token_is_visible: bool) -> None:
        """With `token_is_visible`, other users can read the link in a browser's command line."""
        self._app, self._token, self._cookie_value = app, token, token_urlsafe(24)
        self._port, self._token_is_visible = port, token_is_visible
        self._cookie_name, self._base = f"team-{port}", f"/{token_urlsafe(12)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request({**scope, "path": scope["path"].removeprefix(self._base), "state": {"base": self._base}})
        has_link = self._has_link(request)
        refusal = self._refusal(request, has_link)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                may_keep = _is_static(request) and not refusal
                headers["Cache-Control"] = "max-age=86400, immutable" if may_keep else "no-store"
                if has_link and not refusal:
                    cookie = f"{self._cookie_name}={self._cookie_value}"
                    headers.append("Set-Cookie", f"{cookie}; HttpOnly; Path={self._base}/; SameSite=Strict")
            await send(message)

        await (refusal or self._app)(request.scope, receive, send_guarded)

    def _has_link(self, request: Request) -> bool:
        if request.method != "GET" or not _matches(request.query_params.get("token"), self._token):
            return False
        return not (self._token_is_visible and request.client and is_another_user(request.client.port, self._port))

    def _refusal(self, request: Request, has_link: bool) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOCAL_HOST.fullmatch(host):
            return PlainTextResponse("This page answers only at 127.0.0.1 and localhost.", 403)
        own = f"http://{host}"
        if request.headers.get("origin", own if request.method in ("GET", "HEAD") else None) != own:
            return PlainTextResponse("The request did not come from this page.", 403)
        if has_link or _matches(request.cookies.get(self._cookie_name), self._cookie_value):
            return None
        if _is_static(request):
            return None
        # A browser that knows the base goes on from here by itself, so for a browser this is no error.
        return HTMLResponse(render("locked.html"), 200 if request.headers.get("sec-fetch-dest") == "document" else 403)
