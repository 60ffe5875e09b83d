"""The page's addresses: its tabs, the stream that keeps one fresh, its forms, and what they do."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from teampage import form_views, forms, offers, review, views
from teampage.connections import Connections
from teampage.rendering import STATIC, render
from teampage.row_cache import RowCache
from teampage.tabs import TABS
from teamrpc.protocol import frames
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.render import wording


def application(connections: Connections) -> Starlette:
    routes = [
        *(Route(f"/{tab.path}", partial(_page, name)) for name, tab in TABS.items()),
        Route("/events", _events),
        Route("/forms/{method}", _answering(_form)),
        Route("/mail/{id}", _answering(_mail)),
        Route("/lines", _answering(_lines)),
        Route("/actions/{method}", _answering(_act), methods=["POST"]),
        Mount(STATIC, StaticFiles(packages=[("teampage", "static")])),
    ]
    app = Starlette(routes=routes, max_body_size=frames.LARGEST_REQUEST)
    app.state.connections = connections
    return app


def _connections(request: Request) -> Connections:
    connections: Connections = request.app.state.connections
    return connections


def _refuse_another_boards_tab(request: Request) -> None:
    """A tab names the board that it was opened on, in every request."""
    board_id = _connections(request).board_id
    if request.query_params.get("board", board_id) != board_id:
        message = "this tab shows another board than the one that is now on its port, so it can do nothing"
        raise Refusal("page.other-board", message, "start its own board again, or reload to see the new one")


async def _refused(connections: Connections, refusal: Refusal) -> str:
    return render("refusal.html", refusal=refusal, offers=await offers.for_remedies(connections, refusal.remedies))


async def _page(tab: str, request: Request) -> Response:
    connections, theme = _connections(request), request.cookies.get("team-theme")
    try:
        view, pinned = await views.first_view(connections, tab, request.query_params)
    except Refusal as refusal:
        view = {"title": "Team", "page": await _refused(connections, refusal), "card": ""}
        pinned = {}
    place = {"tab": tab, "base": request.state.base, "board_id": connections.board_id}
    return HTMLResponse(render("page.html", view=view, pinned=pinned, theme=theme, **place))


async def _events(request: Request) -> Response:
    return StreamingResponse(_updates(request), media_type="text/event-stream")


async def _updates(request: Request) -> AsyncIterator[str]:
    """The parts of the view that differ from those last sent. An empty update shows that the stream is alive."""
    connections, query = _connections(request), request.query_params
    tab = query["tab"] if query.get("tab") in TABS else "team"
    sent: dict[str, object] = {}
    cache = RowCache()
    while not connections.streams_ended:
        changed, began = connections.changed, time.process_time()
        try:
            _refuse_another_boards_tab(request)
            parts = {**await views.view(connections, tab, query, cache), "refusal": ""}
        except Refusal as refusal:
            parts = {"refusal": await _refused(connections, refusal)}
            cache = RowCache()  # It may have counted rows of this update, which the browser never gets.
        cost = time.process_time() - began
        yield f"data: {json.dumps({name: part for name, part in parts.items() if sent.get(name) != part})}\n\n"
        sent |= parts
        await asyncio.sleep(cost)  # A flood of changes is merged, and takes at most half a core.
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), TABS[tab].reread)


def _answering(handle: Callable[[Request], Awaitable[dict[str, str]]]) -> Callable[[Request], Awaitable[Response]]:
    """A refusal is an ordinary answer, not a failure of HTTP, so it has status 200 and leaves the console clean."""

    async def answer(request: Request) -> Response:
        try:
            _refuse_another_boards_tab(request)
            return JSONResponse(await handle(request))
        except Refusal as refusal:
            return JSONResponse({"refusal": await _refused(_connections(request), refusal)})

    return answer


async def _form(request: Request) -> dict[str, str]:
    return {"form": await form_views.form(_connections(request), request.path_params["method"], request.query_params)}


async def _mail(request: Request) -> dict[str, str]:
    mail = (await _connections(request).reader.message(id=request.path_params["id"]))["mail"]
    return {"sheet": render("mail.html", mail=mail)}


async def _lines(request: Request) -> dict[str, str]:
    return {"lines": await review.lines(_connections(request), request.query_params)}


async def _act(request: Request) -> dict[str, str]:
    connections, method = _connections(request), request.path_params["method"]
    try:
        params = forms.params(method, await request.json())
    except (ValueError, RecursionError):
        raise Invalid("page.invocation", "the request is not JSON", "reload the page") from None
    as_owner = params.pop("as", None) == OWNER
    if holder := params.pop("stuck_holder", None):
        await offers.refuse_if_holder_is_back(connections, str(params.get("card", "")), str(holder))
    method = forms.named(method).calls or method
    result = await connections.act(method, params, as_owner)
    lines = map(wording.plain, wording.lines(method, params, result))
    advised = [remedy for each in result.get("advice", ()) for remedy in each["remedies"]]
    offered = await offers.for_remedies(connections, advised)
    return {"done": render("done.html", lines=lines, result=result, offers=offered)}
