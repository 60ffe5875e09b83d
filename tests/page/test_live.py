"""The page follows the board by itself, and loses nothing of the user's while it does."""

import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from browsing import Board, await_live


class Tunnel:
    """A port that leads to another, as ssh makes one, and that can be cut."""

    def __init__(self, target):
        self.is_up, self._target = True, target
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self.listener.accept()[0]], daemon=True).start()

    def _relay(self, near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target)) as far:
            while self.is_up:
                for end in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    (far if end is near else near).sendall(data)


def test_changes_keep_the_scroll_the_focus_and_a_half_typed_answer(team, visit, both_transports):
    board, api = Board(team, id="owner"), team.member("api-core")
    for number in range(30):
        api.ask(to="lead", question=f"Question {number}?")
    page = visit(board.link)
    asked = page.locator(".ask", has_text="Question 20?")
    asked.get_by_role("button", name="Answer").click()
    draft = asked.get_by_label("Your answer")
    draft.press_sequentially("Half an")
    scrolled = page.evaluate("scrollY")
    assert scrolled > 0
    place = draft.bounding_box()["y"]

    team.owner.answer(1, text="One above it goes")
    team.owner.answer(2, text="And another")
    api.add("A new row below it")
    expect(page.locator("#unclaimed")).to_contain_text("A new row below it")
    expect(page.locator("#signature .ask")).to_have_count(28)
    assert abs(draft.bounding_box()["y"] - place) < 2
    page.keyboard.type(" answer")
    expect(draft).to_have_value("Half an answer")

    team.owner.answer(21, text="Somebody else was quicker")
    expect(asked.get_by_text("This no longer needs you")).to_be_visible()
    expect(draft).to_have_value("Half an answer")
    expect(draft).to_be_focused()
    asked.get_by_role("button", name="Cancel").click()
    expect(asked).to_have_count(0)


def test_a_crash_and_a_stall_show_with_no_request_from_the_page(team, visit):
    team.configure(board={"stall": "1h"})
    server = team.server("api-core")
    server.call("join")
    page = visit(Board(team).link)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    team.clock.advance(hours=-1, seconds=3)
    slow = team.member("slow")
    slow.claim(slow.add("Slow work"))
    slow.start("1")
    team.clock.offset = 0
    slow.join()
    server.kill()
    expect(page.locator(".agent", has_text="api-core").locator(".state")).to_contain_text("gone")
    expect(page.locator("#stalled")).to_contain_text("has written nothing")
    expect(page).to_have_title("(1) beacon · Team")
    assert [url for url in requests if "/static/" not in url] == []


def test_it_says_when_it_is_cut_off_and_comes_back_by_itself(team, visit):
    board = Board(team)
    tunnel = Tunnel(board.url.port)
    with tunnel.listener:
        page = visit(str(board.url.copy_with(port=tunnel.listener.getsockname()[1])))
        page.keyboard.press("n")
        page.get_by_label("Title").fill("Typed in the dark")
        tunnel.is_up = False
        expect(page.locator("#trouble")).to_contain_text("Cut off")
        page.keyboard.press("Enter")
        expect(page.locator("form.action").get_by_role("alert")).to_contain_text("did not answer")
        team.owner.add("Added meanwhile")
        tunnel.is_up = True
        expect(page.locator("#unclaimed")).to_contain_text("Added meanwhile")
        expect(page.locator("#trouble")).to_be_empty()
        page.keyboard.press("Enter")
        expect(page.locator("#unclaimed")).to_contain_text("Typed in the dark")
    page.errors[:] = [error for error in page.errors if "net::ERR_" not in error]


def test_after_a_restart_the_new_link_brings_the_old_tab_back(team, visit):
    first = Board(team)
    page = visit(first.link)
    assert first.stop() == 0
    expect(page.locator("#trouble")).to_contain_text("Cut off")
    second = Board(team, port=first.url.port)
    expect(page.locator("#trouble")).to_contain_text("Open its new link")
    page.context.new_page().goto(second.link)
    await_live(page)
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_another_server_on_this_machine_is_not_sent_the_cookie(team, visit):
    received = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers["Cookie"])
            self.send_response(200)
            self.end_headers()

    board = Board(team)
    page = visit(board.link)
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as other:
        tab = page.context.new_page()
        threading.Thread(target=other.serve_forever).start()
        try:
            tab.goto(f"http://127.0.0.1:{other.server_port}/board")
        finally:
            other.shutdown()
    assert set(received) == {None}
    page.goto(f"{board.origin}/board?text=split")
    await_live(page)
    expect(page.locator("#filter")).to_have_value("split")


def test_many_hidden_tabs_leave_a_connection_for_the_one_in_use(team, visit):
    board = Board(team)
    page = visit(board.link)
    hide = """Object.defineProperty(document, "hidden", {value: true});
        document.dispatchEvent(new Event("visibilitychange"))"""
    hidden = []
    for _ in range(6):
        hidden.append(tab := page.context.new_page())
        tab.goto(board.link)
        await_live(tab)
        tab.evaluate(hide)  # A browser without a screen takes every tab for visible.
    page.keyboard.press("n")
    page.get_by_label("Title").fill("Still works")
    page.keyboard.press("Enter")
    expect(hidden[0]).to_have_title("(1) beacon · Team")
