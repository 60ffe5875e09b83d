"""The page's addresses: its tabs, the stream that keeps one fresh, its forms, and what they do."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from teampage import forms, views
from teampage.connections import Connections
from teampage.rendering import render
from teampage.row_cache import RowCache
from teamrpc.protocol import frames
from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.render import wording

_REREAD = 5.0
"""Ages, stalls and leases change with time alone, which no notification reports, so a view is read again this often."""


def application(connections: Connections) -> Starlette:
    routes = [
        Route("/", _page),
        Route("/board", _page),
        Route("/events", _events),
        Route("/forms/{method}", _form),
        Route("/actions/{method}", _act, methods=["POST"]),
        Mount("/static", StaticFiles(packages=[("teampage", "static")])),
    ]
    app = Starlette(routes=routes, max_body_size=frames.LARGEST_REQUEST)
    app.state.connections = connections
    return app


def _connections(request: Request) -> Connections:
    connections: Connections = request.app.state.connections
    return connections


def _refused(connections: Connections, refusal: Refusal) -> dict[str, str]:
    return {"refusal": render("refusal.html", refusal=refusal, connections=connections)}


async def _page(request: Request) -> Response:
    tab, theme = request.url.path.strip("/") or "team", request.cookies.get("team-theme")
    try:
        view = await views.view(_connections(request), tab, request.query_params, RowCache())
    except Refusal as refusal:
        view = {"title": "Team", "page": _refused(_connections(request), refusal)["refusal"], "card": ""}
    return HTMLResponse(render("page.html", view=view, tab=tab, theme=theme, base=request.state.base))


async def _events(request: Request) -> Response:
    return StreamingResponse(_updates(_connections(request), request.query_params), media_type="text/event-stream")


async def _updates(connections: Connections, query: Mapping[str, str]) -> AsyncIterator[str]:
    """The parts of the view that differ from those last sent. An empty update shows that the stream is alive."""
    tab = "board" if query.get("tab") == "board" else "team"
    sent: dict[str, object] = {}
    cache = RowCache()
    while not connections.streams_ended:
        changed, began = connections.changed, time.process_time()
        try:
            parts = {**await views.view(connections, tab, query, cache), "refusal": ""}
        except Refusal as refusal:
            parts = {**_refused(connections, refusal)}
        cost = time.process_time() - began
        yield f"data: {json.dumps({name: part for name, part in parts.items() if sent.get(name) != part})}\n\n"
        sent |= parts
        await asyncio.sleep(cost)  # A flood of changes is merged, and takes at most half a core.
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), _REREAD)


# A refusal is an ordinary answer, not a failure of HTTP, so it has status 200 and leaves the browser's console clean.


async def _form(request: Request) -> Response:
    try:
        form = await views.form(_connections(request), request.path_params["method"], request.query_params)
    except Refusal as refusal:
        return JSONResponse(_refused(_connections(request), refusal))
    return JSONResponse({"form": form})


async def _act(request: Request) -> Response:
    connections, method = _connections(request), request.path_params["method"]
    try:
        given = await request.json()
    except (ValueError, RecursionError):
        malformed = Invalid("page.invocation", "the request is not JSON", "reload the page")
        return JSONResponse(_refused(connections, malformed), 400)
    try:
        params = forms.params(method, given)
        result = await connections.act(method, params)
    except Refusal as refusal:
        return JSONResponse(_refused(connections, refusal))
    lines = map(wording.plain, wording.lines(method, params, result))
    return JSONResponse({"done": render("done.html", lines=lines, result=result, connections=connections)})
