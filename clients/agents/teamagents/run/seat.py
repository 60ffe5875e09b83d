"""One seat of a run: its worktree and its connection, and an attempt from the lease to the saved work."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from teamagents.hosts.settings import Access
from teamagents.run import decisions, prompt, worktree
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.session import Session
from teamagents.run.acp.turn import Event
from teamagents.run.conversation import Conversation
from teamagents.run.decisions import Past
from teamagents.run.display import Display
from teamagents.run.line import Line, sendable
from teamagents.run.plan import Plan
from teamagents.seats import sandbox
from teamrpc.protocol.params.unattended import OutcomeParams
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamshell.worktrees import making, setup

if TYPE_CHECKING:
    from teamrpc.protocol.results import Begun, Card, RunSettings, Workspace

_SECONDS_TO_START = 120
_CARDS_FAULTS = ("switch.checked-out", "switch.name", "switch.start")
"""Any other seat would be refused that card too."""


class Shared(NamedTuple):
    """What the seats of a run have in common."""

    plan: Plan
    began_at: str
    display: Display
    cancelled: asyncio.Event
    stop: int
    """A descriptor that is readable once the run is cancelled or over."""
    setting_up: asyncio.Semaphore
    record: Callable[[str, str, str], None]
    """Takes a seat's name, and the kind and text of what it has just done."""


class Seat:
    def __init__(self, name: str, identity: str, shared: Shared) -> None:
        self.name, self._shared, self._agent = name, shared, shared.plan.seats[name]
        self._path = making.path_of(shared.plan.home, name)
        self._identity = identity
        self.line = Line(self._path, identity, shared.cancelled)
        self.is_ready = False
        self.conversation: Conversation | None = None
        self.unmetered: str | None = None

    async def get_ready(self, workspace: "Workspace") -> None:
        try:
            async with self._shared.setting_up:
                place = await asyncio.to_thread(self._worktree)
            # Before any seat's long set-up, or the round would take the others for those of a run that is over.
            await self.line.call(lambda team: team.listen(mode="off"))
            async with self._shared.setting_up:
                await asyncio.to_thread(worktree.clear_up_after_a_kill, place, self.name, workspace["branch"])
                # A failure may be the last card's doing. If it is not, it shows again with the next.
                await asyncio.to_thread(setup.prepare, place, workspace, stop=self._shared.stop)
            self.is_ready = True
        except Cancelled:
            pass
        except (Refusal, OSError) as fault:
            await self.line.close()  # Without a worktree, it can call only from the home checkout.
            self.line = Line(self._shared.plan.home, self._identity, self._shared.cancelled)
            await self._end(_stopping(fault), None)

    def _worktree(self) -> making.Worktree:
        return making.ensure(self._shared.plan.home, self.name, self._shared.plan.commit, for_seat=True)

    async def attempt(self, card: str, workspace: "Workspace", settings: "RunSettings") -> None:
        place, started = None, time.monotonic()
        try:
            place = await asyncio.to_thread(self._worktree)
            begun = await self.line.call(lambda team: team.attempt(card=card))
            told = await self._work(begun, place, workspace, settings)
        except Cancelled:
            told = {"outcome": "unstarted", "reason": "the run was stopped"}
        except (Refusal, OSError) as fault:
            if isinstance(fault, Refusal) and fault.id == "attempt.untakeable":
                return  # Somebody else was quicker.
            told = _stopping(fault)
            if isinstance(fault, Refusal) and fault.id in _CARDS_FAULTS:
                told = {"outcome": "unstarted", "reason": _said(fault), "give_up": _said(fault)}
        turns, self.conversation = self.conversation.turns if self.conversation else [], None
        await self._end(told, card, time.monotonic() - started, [each.usage.tokens for each in turns])
        if place:
            try:
                await asyncio.to_thread(worktree.save, place)
            except (Refusal, OSError) as fault:
                self._shared.display.warn(f"the work on #{card} stays in {place.path} for now: {_said(fault)}")

    async def _work(
        self, begun: "Begun", place: making.Worktree, workspace: "Workspace", settings: "RunSettings"
    ) -> OutcomeParams:
        shared, card, earlier = self._shared, begun["card"], begun["earlier"]
        past = Past(
            [each["outcome"] for each in earlier],
            [each["outcome"] for each in earlier if each["began_at"] >= shared.began_at],
            begun["outages"],
        )
        if why := decisions.is_spent(past.outcomes, settings):
            return {"outcome": "unstarted", "give_up": why}
        failed = await asyncio.to_thread(setup.prepare, place, workspace, stop=shared.stop)
        has_work = any(each["outcome"] != "unstarted" for each in earlier) or (card["work"] and card["work"]["tip"])
        if failed and not has_work:
            raise Refusal("run.setup", f"{place.path} cannot be set up: {gist(failed.tail[-400:], 400)}")
        if shared.cancelled.is_set():
            raise Cancelled("command.cancelled", "stopped")
        policy = Policy(place.path, self._held, workspace["verify"], settings["allow"], shared.plan.trust)
        has_uncommitted = bool(await asyncio.to_thread(git.uncommitted, place.path))
        text = prompt.first(
            begun,
            prompt.Setting(
                self.name, workspace["verify"], policy.rules, failed.tail if failed else "", has_uncommitted
            ),
        )
        shared.display.began(self.name, card, len(earlier) + 1)
        shared.record(self.name, "began", f"#{card['id']} {card['title']}")
        environ = {**place.environ(workspace, for_agent=True), "TEAM_ID": begun["identity"], "TEAM_CARD": card["id"]}
        access, patience = await self._access(place, workspace, card), min(_SECONDS_TO_START, settings["stall"])
        session = Session(self._agent, place.path, environ, policy, access, self._record, patience)
        changed_at = partial(worktree.changed_at, place)
        self.conversation = Conversation(session, self.line, settings, shared.cancelled, changed_at)
        async with session:
            # While it is busy, the connection's heartbeats renew the lease.
            busy = self.line.call(lambda team: team.listen(busy=True))
            ending, _ = await asyncio.gather(self.conversation.hold(begun, text), busy)
        if any(
            each.end == "finished" and each.tool_calls and not each.usage.tokens for each in self.conversation.turns
        ):
            self.unmetered = f"the agent of {self.name}"
        return decisions.follow(ending, past, settings)

    async def _access(self, place: making.Worktree, workspace: "Workspace", card: "Card") -> Access | None:
        """Only an agent with a sandbox needs it, so the others go on without."""
        folders = sandbox.branch_folders(workspace, await self.line.call(lambda team: team.works()))
        try:
            base = (card["work"] and card["work"]["base"]) or ""
            return await asyncio.to_thread(sandbox.commit_access, place, base, folders)
        except Refusal as refusal:
            self._shared.display.warn(f"an agent with a sandbox cannot commit: {_said(refusal)}")
            return None

    def _record(self, event: Event) -> None:
        self._shared.record(self.name, *event)

    async def _held(self, paths: list[str]) -> str | None:
        holds = (await self.line.call(lambda team: team.holds(paths=paths)))["paths"]
        return next((f"{each['holder']} holds {each['path']}" for each in holds if each["blocks"]), None)

    async def _end(
        self, told: OutcomeParams, card: str | None, took: float = 0, tokens: list[int | None] | None = None
    ) -> None:
        await self.line.call(lambda team: team.outcome(**told))
        await self.line.call(lambda team: team.listen(busy=False))
        self._shared.display.ended(self.name, card, told, took, tokens or [])
        self._shared.record(self.name, "ended", f"#{card} {told['outcome']}: {told.get('reason', '')}".strip(": "))


def _said(fault: Refusal | OSError) -> str:
    parts = (fault.message, fault.repair) if isinstance(fault, Refusal) else (str(fault),)
    return sendable(gist("; ".join(filter(None, parts)), 600))


def _stopping(fault: Refusal | OSError) -> OutcomeParams:
    """A seat that cannot work blames no card."""
    return {"outcome": "unstarted", "stop": "seat", "why": _said(fault)}
