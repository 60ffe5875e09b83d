"""`team board` over plain HTTP: whom it acts as, and whom it lets in."""

import asyncio
import json
import os
import re
import signal
import socket
import sys

import pytest
from starlette.requests import Request

from browsing import Board
from harness import CONTRACT, PATIENCE, SERVER, TEAM, eventually
from teamclient import Refusal
from teampage import routes, views
from teampage.connections import Connections


def agents(team):
    return {agent["name"]: agent for agent in team.owner.round()["agents"]}


def acting_as(board):
    return re.search(r'class="who">as <b>(.*?)</b>', board.get().text)[1]


def static_folder(board):
    return re.search(r"/static/\w+", board.get().text)[0]


def awaiting_approval(team, holder="api-core"):
    member = team.member(holder)
    card = member.add("Split the job")
    member.claim(card)
    return member.contract(card, **CONTRACT)["card"]


def test_the_first_response_holds_the_round_and_sets_a_cookie(team, both_transports):
    team.owner.add("Split the job")
    board = Board(team)
    response = board.request("GET", board.url.raw_path.decode())
    assert "Split the job" in response.text and "<title>(1) beacon · Team</title>" in response.text
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and board.url.params["token"] not in cookie
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "unsafe" not in response.headers["content-security-policy"]
    assert not re.search(r'(src|href)="(https?:)?//', response.text)


def test_a_browser_may_keep_this_runs_scripts_and_nothing_of_the_board(team):
    board = Board(team)
    assert "immutable" in board.get(f"{static_folder(board)}/page.js").headers["cache-control"]
    assert {board.get(path).headers["cache-control"] for path in ("/", "/forms/add")} == {"no-store"}
    assert static_folder(Board(team)) != static_folder(board)


def test_only_a_local_browser_with_the_link_gets_in(team):
    team.owner.add("A secret title")
    board = Board(team)
    own, link = {"Origin": board.origin}, board.url.raw_path.decode()
    add = {"json": {"title": "Smuggled"}}
    refused = [
        *(board.request("GET", path) for path in ("/", "/board", "/events", "/forms/edit?card=1", "/?token=%C3%A9")),
        board.request("GET", "/", cookies=dict.fromkeys(board.cookies, "guess")),
        board.request("GET", link, headers={"Host": f"127.0.0.1.example.invalid:{board.url.port}"}),
        board.request("GET", link, headers={"Origin": "http://example.invalid"}),
        board.request("POST", "/actions/add", headers=own, **add),
        board.request("POST", "/actions/add", cookies=board.cookies, **add),
        board.request("POST", "/actions/add", cookies=board.cookies, headers={"Origin": "null"}, **add),
        board.request("POST", "/actions/add", cookies=board.cookies, headers={"Origin": "http://127.0.0.1:1"}, **add),
    ]
    assert [each.status_code for each in refused] == [403] * len(refused)
    assert not any("secret" in each.text or "set-cookie" in each.headers for each in refused)
    assert board.request("GET", f"{static_folder(board)}/%2e%2e/guard.py").status_code == 404
    assert team.owner.list()["total"] == 1
    assert "done" in board.act("add", title="Wanted")


def test_bad_requests_are_refused_with_a_reason(team):
    board = Board(team)
    post = {"cookies": board.cookies, "headers": {"Origin": board.origin}}
    for body in (b"{", b"[]", b'{"title": 4}', b"\xff", b"[" * 100_000, b'{"title": "\\ud800"}', b'{"\\ud800": ""}'):
        assert "refusal" in board.request("POST", "/actions/add", content=body, **post).json()
    assert "256 KiB" in board.act("add", title="Long", description="x" * 300_000)["refusal"]
    assert "no such action" in board.act("seat")["refusal"]
    assert "rev must be an integer" in board.act("approve", card="1", rev="²")["refusal"]
    assert "refusal" in board.get("/forms/edit?card=9").json()
    for path in ("/?card=9", "/?card=%00", "/board?lane=nowhere", "/board?holder=nobody", "/board?text=%00"):
        assert 'class="refusal"' in board.get(path).text
    assert team.owner.list()["total"] == 0


def test_it_joins_as_the_lead_while_nobody_else_is_and_leaves_on_a_signal(team):
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        board = Board(team, id="owner")
        assert acting_as(board) == "lead"
        assert [(each["lead"], each["state"], each["listening"]) for each in agents(team).values()] == [
            (True, "live", "on")
        ]
        board.process.send_signal(stop)
        assert board.process.wait(PATIENCE) == 0
        assert b"Traceback" not in board.process.stderr.read()
        assert agents(team)["lead"]["state"] == "gone"


@pytest.mark.parametrize("minutes_since_its_call", [0, 60])
def test_a_live_or_quiet_lead_keeps_its_name_and_mail(team, minutes_since_its_call):
    team.clock.advance(minutes=-minutes_since_its_call)
    mail = team.member("api-core").send(to=team.lead.me()["name"], text="For the lead")["mail"]
    board = Board(team, id="owner")
    assert acting_as(board) == "owner"
    assert "is for lead" in board.act("ack", ids=str(mail["id"]))["refusal"]
    assert [each["text"] for each in team.lead.mail()] == ["For the lead"]


def test_a_seat_that_leads_is_never_replaced_even_before_it_is_up(team):
    team.configure(coordinator="keeper", seats=[{"name": "keeper"}])
    assert acting_as(Board(team, id="owner")) == "owner"
    assert [(name, each["state"]) for name, each in agents(team).items()] == [("keeper", "absent")]


@pytest.mark.parametrize("seat", ["lead", "keeper"])
def test_the_page_gives_way_when_the_team_file_makes_a_seat_the_lead(team, seat):
    board = Board(team, id="owner")
    assert acting_as(board) == "lead"
    team.configure(coordinator=seat, seats=[{"name": seat}])
    team.owner.seat()
    eventually(lambda: acting_as(board) == "owner")
    assert "done" in board.act("send", to=seat, text="Over to you")
    assert agents(team)[seat]["state"] == "live"


def test_a_member_that_was_once_called_lead_keeps_its_new_name(team):
    team.lead.join("api-core")
    assert acting_as(Board(team, id="owner")) == "lead"
    assert team.lead.me()["name"] == "api-core"


def test_a_member_that_starts_the_page_gains_no_power_and_no_longer_life(team):
    team.clock.advance(minutes=-60)
    card = awaiting_approval(team)
    team.clock.advance(minutes=60)
    board = Board(team, id="api-core")
    seen = agents(team)["api-core"]["seen_at"]
    assert acting_as(board) == "api-core"
    assert agents(team)["api-core"]["seen_at"] == seen
    assert "only the lead" in board.act("approve", card=card["id"], rev=str(card["rev"]))["refusal"]
    assert list(agents(team)) == ["api-core"]


def buttons_of(board, card):
    return set(re.findall(r'data-form="(\w+)\?card=', board.get(f"/board?card={card['id']}").text))


def test_a_card_offers_the_moves_of_the_pages_member_and_renews_no_lease(team):
    card = awaiting_approval(team)
    team.member("billing-core").join()
    holder, peer, owner = (Board(team, id=id) for id in ("api-core", "billing-core", "owner"))
    newcomer, nobody = Board(team, id="newcomer"), Board(team)
    team.clock.advance(minutes=-5)
    team.member("api-core").note(card, text="Its last call")
    team.clock.advance(minutes=5)
    before = {name: agent["seen_at"] for name, agent in agents(team).items() if name != "lead"}
    assert {"approve", "drop", "contract"} <= buttons_of(owner, card)
    assert buttons_of(holder, card) & {"approve", "drop", "contract"} == {"contract"}
    assert buttons_of(peer, card) == buttons_of(newcomer, card) == {"note"}
    assert buttons_of(nobody, card) == set()
    assert {name: agent["seen_at"] for name, agent in agents(team).items() if name != "lead"} == before


def test_a_page_that_the_owner_did_not_start_leaves_the_owners_signature_to_the_owner(team):
    card = awaiting_approval(team, holder="lead")
    team.lead.leave()
    board, fields = Board(team, id="lead"), {"card": card["id"], "rev": str(card["rev"])}
    assert "the owner runs" in board.get().text and 'data-form="approve' not in board.get().text
    refusal = board.act("approve", **fields)["refusal"]
    assert "the owner runs" in refusal and "team approve 1" in refusal and "data-form" not in refusal
    assert "only a page that the owner started" in board.act("approve", **fields, **{"as": "owner"})["refusal"]
    assert team.owner.card(card)["approval"] is None


def test_an_action_warns_of_all_but_unread_mail(team):
    team.member("api-core").send(to="owner", text="Unread")
    team.lead.join()
    done = Board(team, id="owner").act("add", title="Stranded", blocked_by="9")["done"]
    assert "there is no card #9" in done and "unread" not in done


def test_a_page_started_by_nobody_beside_a_lead_only_reads_and_adds(team):
    card = team.lead.add()
    board = Board(team)
    assert "TEAM_ID" in board.act("drop", card=card["id"])["refusal"]
    assert "done" in board.act("add", title="Another")
    assert list(agents(team)) == ["lead"]


def test_plan_mode_neither_joins_nor_acts(team):
    board = Board(team, id="owner", env={"TEAM_MODE": "plan"})
    assert "plan mode" in board.act("add", title="No")["refusal"]
    assert agents(team) == {}


@pytest.mark.parametrize(("user", "may"), [("owner", True), ("newcomer", False), (None, False)])
def test_only_the_owners_page_answers_for_the_owner(team, user, may):
    question = team.member("api-core").ask(to="owner", question="May I?")["mail"]
    board = Board(team, id=user)
    assert acting_as(board) == "lead"
    assert ("done" in board.act("answer", re=str(question["id"]), text="Yes")) == may
    assert [mail["from"] for mail in team.member("api-core").mail()] == ["owner"] * may


def test_the_page_neither_runs_verify_nor_reports_a_run(team):
    member = team.member("api-core")
    card = member.add()
    member.claim(card)
    team.owner.approve(card, rev=member.contract(card, **{**CONTRACT, "verify": "touch ran"})["card"]["rev"])
    member.start(card)
    board = Board(team, id="owner")
    assert "is not a move" in board.act("landed", card="1")["refusal"]
    member.done(card)
    assert "team review 1" in board.act("review", card="1")["refusal"]
    assert "does not take &#39;exit&#39;" in board.act("review", card="1", exit="0")["refusal"]
    assert "signed without a run" in board.act("review", card="1", reason="Read it")["done"]
    assert not (team.root / "ran").exists()


def test_a_form_sent_twice_acts_once(team):
    board = Board(team)
    key = re.search(r'name="key" value="(\w+)"', board.get("/forms/add").json()["form"])[1]
    assert board.act("add", title="Once", key=key) == board.act("add", title="Once", key=key)
    assert team.owner.list()["total"] == 1


def test_it_connects_again_when_its_server_process_dies(team):
    pids = team.folder / "pids"
    board = Board(team, id="owner", env={"TEAM_SERVER": f"sh -c 'echo $$ >>{pids}; exec {SERVER}'"})
    os.kill(int(pids.read_text().split()[-1]), signal.SIGKILL)
    eventually(lambda: "done" in board.act("add", title="After", key="once"))
    assert acting_as(board) == "lead"
    assert team.owner.log()["events"][-1]["by"] == "lead"


def test_a_port_that_cannot_be_had_is_refused_before_joining(team):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = team.shell("board", "--no-open", "--port", taken.getsockname()[1])
    assert run.code == 1 and "in use" in run.err
    assert team.shell("board", "--port", 70000).code == 2
    assert team.shell("board", "--port", 0, cwd=team.folder / "home").code == 2
    assert agents(team) == {}


def test_variables_that_are_meant_for_other_web_servers_are_ignored(team):
    meant = {"WEB_CONCURRENCY": "auto", "FORWARDED_ALLOW_IPS": "*", "UVICORN_HOST": "nowhere", "UVICORN_WORKERS": "x"}
    assert Board(team, env=meant).get().status_code == 200


def test_it_opens_its_link_in_the_browser(team):
    opened = team.folder / "opened"
    (browser := team.folder / "browser").write_text(f'#!/bin/sh\necho "$1" >{opened}\n')
    browser.chmod(0o755)
    process = team.spawn([TEAM, "board", "--port", "0", "--json"], env={"BROWSER": str(browser)})
    document = json.loads(process.stdout.readline())
    assert document["acting_as"] == "lead"
    eventually(lambda: opened.exists() and opened.read_text() == f"{document['url']}\n")


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it takes Linux, and root to be a second user")
@pytest.mark.parametrize(("flags", "status"), [([], b"403"), (["--no-open"], b"200")])
def test_a_link_that_was_in_a_command_line_is_of_no_use_to_another_user(team, flags, status):
    process = team.spawn([TEAM, "board", "--port", "0", "--json", *flags], env={"BROWSER": "true"})
    started = json.loads(process.stdout.readline())
    request = f"GET /?{started['url'].partition('?')[2]} HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n"
    script = f"exec 3<>/dev/tcp/127.0.0.1/{started['port']}; printf '{request}' >&3; head -1 <&3"
    answers = [team.spawn(["bash", "-c", script], cwd="/", user=user).communicate()[0] for user in (65534, 0)]
    assert [answer.split()[1] for answer in answers] == [status, b"200"]


def test_the_demo_serves_a_busy_team_and_leaves_nothing_behind(team):
    (scratch := team.folder / "scratch").mkdir()
    board = Board(team, env={"TMPDIR": str(scratch)}, command=("demo", "--board"))
    assert "its contract awaits approval" in board.get().text
    assert "too many requests" in board.get("/review?of=6").text
    eventually(lambda: "conflicts with <a" in board.get("/landing").text)
    assert "done" in board.act("ask", to="search")
    eventually(lambda: "it heard you" in board.get().text)
    assert board.stop() == 0
    assert list(scratch.iterdir()) == [] and not team.store.exists()


def test_rows_of_an_update_that_was_refused_halfway_are_sent_with_the_next(team, monkeypatch):
    team.owner.add("Split the job")
    refusals = [Refusal("store.busy", "the store is busy", "try again")]

    async def read_card(*_):
        if refusals:
            raise refusals.pop()
        return ""

    async def two_updates():
        async with Connections(str(team.root), "owner", team.env) as connections:
            request = Request({"type": "http", "app": routes.application(connections), "query_string": b"card=1"})
            updates = routes._updates(request)
            first = await anext(updates)
            connections.announce()
            return first, await anext(updates)

    monkeypatch.setattr(views, "_card", read_card)
    refused, whole = asyncio.run(two_updates())
    assert "the store is busy" in refused and "nobody holds it" in whole
