"""The team of `team demo --board`: scripted members that play a morning's work on a real board, then stay on it."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Self

from teamclient import AsyncClient, Refusal
from teampage.demo import night_before
from teampage.demo.repository import BASE, DemoRepository

_TEAM = "format: 1\nproject: beacon\nboard: {stall: 45m}\n"
_CHECK = 120
"""How many seconds the scripted lander spends on a card."""
_MEMBERS = ("lead", "api-core", "billing-core", "web-ui", "data-pipeline", "qa-runner", "search", "docs-writer")
_CARDS: list[dict[str, object]] = [
    {"title": "Add the invoice tables", "priority": "high"},
    {"title": "Move sessions to signed cookies"},
    {"title": "Cache the price list"},
    {"title": "Fix the flaky clock test"},
    {
        "title": "Split the invoice job into three stages",
        "priority": "high",
        "milestone": "Billing v2",
        "blocked_by": ["1"],
        "description": "The nightly job collects, prices and sends in one pass. One bad address makes it price "
        "everything again.",
    },
    {"title": "Rate-limit the public API", "priority": "high"},
    {"title": "Show tax lines at checkout"},
    {"title": "Backfill last year's usage events"},
    {"title": "Write the upgrade guide"},
    {"title": "Cover refunds with end-to-end tests"},
    {"title": "Retry failed webhooks with backoff", "priority": "urgent"},
    {"title": "Export invoices as CSV"},
    {"title": "Page through the audit log"},
    {"title": "Add a dark theme to the dashboard", "priority": "low"},
    {"title": "Email a receipt after each payment", "blocked_by": ["5"]},
    {"title": "Remove the old billing cron", "blocked_by": ["5", "8"], "priority": "low"},
    {"title": "Publish the API's limits", "blocked_by": ["6"]},
    {"title": "Rank exact matches first", "priority": "high"},
    {"title": "Index archived projects"},
    {"title": "Trim the container image"},
    {"title": "Move to Python 3.14"},
    {"title": "Format money by locale"},
]
_SPLIT = {
    "goal": "Collect, price and send run as separate jobs that can each be retried",
    "acceptance": "A failure in send does not price again, and totals match last month's run",
    "scope_out": "The invoice template, and tax rules",
    "verify": "pytest tests/billing -q",
}
_LIMIT = {
    "goal": "Each API key gets 600 requests a minute",
    "acceptance": "The 601st gets a 429 with Retry-After",
    "scope_out": "Limits for each plan",
    "verify": "pytest tests/api/test_limits.py -q",
}

_Step = tuple[float, str, str, Mapping[str, object]]
"""How many minutes ago, which member, the method and its params. `edit` and `land` are steps in git."""

_MORNING: list[_Step] = [
    (205, "billing-core", "claim", {"card": 1}),
    (204, "api-core", "claim", {"card": 2}),
    (200, "web-ui", "claim", {"card": 3}),
    (198, "qa-runner", "claim", {"card": 4}),
    (190, "search", "claim", {"card": 20}),
    (185, "data-pipeline", "claim", {"card": 21}),
    (175, "search", "done", {"card": 20}),
    (170, "qa-runner", "done", {"card": 4}),
    (150, "web-ui", "done", {"card": 3}),
    (140, "api-core", "done", {"card": 2}),
    (131, "billing-core", "done", {"card": 1, "note": "The migration runs both ways."}),
    (128, "owner", "land", {}),
    (120, "api-core", "claim", {"card": 6}),
    (115, "api-core", "contract", {"card": 6, **_LIMIT}),
    (110, "lead", "approve", {"card": 6, "rev": 3}),
    (109, "api-core", "start", {"card": 6}),
    (99, "data-pipeline", "done", {"card": 21}),
    (97, "owner", "land", {}),
    (95, "search", "claim", {"card": 22}),
    (95, "data-pipeline", "claim", {"card": 8}),
    (94, "data-pipeline", "start", {"card": 8}),
    (80, "docs-writer", "claim", {"card": 9}),
    (79, "docs-writer", "start", {"card": 9}),
    (66, "qa-runner", "claim", {"card": 10}),
    (64, "qa-runner", "start", {"card": 10}),
    (52, "web-ui", "claim", {"card": 7}),
    (51, "web-ui", "start", {"card": 7}),
    (41, "lead", "assign", {"card": 5, "to": "billing-core", "note": "Write the contract first."}),
    (38, "docs-writer", "note", {"card": 9, "text": "The schema section is drafted. The API changes are not."}),
    (37, "docs-writer", "leave", {}),
    (31, "web-ui", "block", {"card": 7, "kind": "decision", "note": "Do EU prices include VAT, or add it?"}),
    (24, "billing-core", "note", {"card": 5, "text": "Pricing is already pure, so the cut is clean."}),
    (23, "search", "done", {"card": 22}),
    (22, "search", "claim", {"card": 19}),
    (18, "billing-core", "contract", {"card": 5, **_SPLIT}),
    (16, "web-ui", "claim", {"card": 14}),
    (12, "api-core", "done", {"card": 6, "note": "A token bucket for each key."}),
    (11, "api-core", "claim", {"card": 13}),
    (10, "api-core", "start", {"card": 13}),
    (10, "api-core", "edit", {"card": 13}),
    (9.8, "search", "done", {"card": 19}),
    (9.6, "search", "claim", {"card": 18}),
    (9.4, "search", "start", {"card": 18}),
    (9.2, "search", "edit", {"card": 18}),
    (9.1, "data-pipeline", "edit", {"card": 8}),
    (9, "data-pipeline", "note", {"card": 8, "text": "Eight of twelve months are in."}),
    (8, "lead", "offer", {"card": 11, "note": "Whoever is free: two customers have lost events."}),
]
_UNREAD: list[_Step] = [
    (7, "api-core", "send", {"to": "docs-writer", "text": "For the guide: /v1/usage now returns 429 over the limit."}),
    (5, "data-pipeline", "ask", {"to": "lead", "question": "March has 212 duplicate events. Drop them?"}),
    (3, "qa-runner", "send", {"to": "lead", "text": "Partial refunds round a cent low in JPY. I am writing a test."}),
]


class DemoTeam:
    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root, self._environ = root, environ
        self._minutes_ago = 0.0
        (root / ".agents/team.yaml").write_text(_TEAM)
        self._repository = DemoRepository(root, environ)
        self._worktrees = {name: self._repository.add_worktree(name) for name in _MEMBERS if name != "lead"}
        self._members: dict[str, AsyncClient] = {}
        self._cleanup = AsyncExitStack()

    def _clock(self) -> float:
        """The time, set back while the morning is played, so that the page shows believable ages."""
        return time.time() - 60 * self._minutes_ago

    def _set_clock(self, minutes_ago: float) -> None:
        self._minutes_ago = minutes_ago

    async def _connect(self, identity: str) -> AsyncClient:
        folder = self._worktrees.get(identity, self._root)
        client = AsyncClient(folder, identity, environ=self._environ, clock=self._clock)
        return await self._cleanup.enter_async_context(client)

    async def __aenter__(self) -> Self:
        await night_before.play(self._connect, self._set_clock)
        self._set_clock(210)
        self._owner = await self._connect("owner")
        for name in _MEMBERS:
            self._members[name] = await self._connect(name)
            await self._members[name].join()
        for card in _CARDS:
            await self._members["lead"].call("add", card)
        await self._play(_MORNING)
        for member in (*self._members.values(), self._owner):
            await member.ack(ids=[mail["id"] for mail in (await member.inbox())["mail"]])
        await self._play(_UNREAD)
        self._minutes_ago = 0
        await self._members.pop("lead").close()  # The page takes its place.
        for name, member in self._members.items():
            await member.listen(mode="wake", busy=False)
            self._cleanup.callback(asyncio.create_task(_respond_to_mail(name, member)).cancel)
        await self._owner.listen(mode="on")
        self._cleanup.callback(asyncio.create_task(self._keep_landing()).cancel)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._cleanup.aclose()

    async def _play(self, steps: list[_Step]) -> None:
        for self._minutes_ago, name, method, params in steps:
            card = params.get("card")
            if method == "claim":
                self._repository.branch(self._worktrees[name], card)
            if method in ("edit", "done") and isinstance(card, int):
                self._repository.edit(self._worktrees[name], card)
            if method == "done":
                self._repository.commit(self._worktrees[name], f"Work on #{card}")
            if method == "land":
                while await self._land_one(0):
                    pass
            elif method != "edit":
                await self._members[name].call(method, params)
            if method == "leave":
                await self._members.pop(name).close()

    async def _land_one(self, seconds: float) -> bool:
        """Stands in for `team land`, which cannot work in the past. Returns whether there was a card."""
        owner, repository = self._owner, self._repository
        first = next((each for each in (await owner.lander())["cards"] if not each["held_back"]), None)
        if not first or not (commit := first["commit"]):
            return False
        await owner.check(state="running", base=BASE, commit=repository.tip, cards=[first["card"]])
        await asyncio.sleep(seconds)
        is_wanted = any(each["commit"] == commit for each in (await owner.queue())["cards"])
        if is_wanted and (conflicts := repository.merge(first["card"], commit)):
            await owner.verdict(card=first["card"], outcome="conflict", text=conflicts, commit=commit)
        await owner.check(state="ended", base=BASE, commit=repository.tip)
        return True

    async def _keep_landing(self) -> None:
        while True:
            if not await self._land_one(_CHECK):
                await asyncio.sleep(2)


async def _respond_to_mail(name: str, member: AsyncClient) -> None:
    """A woken member takes a moment, then reads its mail and does the obvious thing with it."""
    async for notice in member.notifications():
        if notice[0] != "team/wake":
            continue
        await asyncio.sleep(3)
        for mail in notice[1]["mail"]:
            with suppress(Refusal):  # Such as a card that is not approved, or that another has claimed.
                await member.ack(ids=[mail["id"]])
                if mail["kind"] == "ask":
                    await member.answer(re=mail["id"], text=f"{name} is a script in this demo, but it heard you.")
                elif mail["kind"] == "offer" and mail["card"]:
                    await member.claim(card=mail["card"])
                elif mail["card"]:
                    await member.start(card=mail["card"])
