"""The one table of methods. The server, the shell, its help, MCP's tools and the reference all come from it.

A method's params and result are the types in its function's signature.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

READS = "reads"
ATTENDS = "attends"  # writes only about the caller's own attention, so plan mode allows it
ACTS = "acts"

# Who may call a method that writes.
MEMBER = "member"  # the caller joins first, and a refused join refuses the call
UNJOINED = "unjoined"  # a refused join only warns, so that no work is lost
ANYBODY = "anybody"  # even a shell with no identity
ITSELF = "itself"  # the method admits its caller by its own rules


class Method:
    def __init__(
        self,
        function: str,
        access: str,
        caller: str,
        summary: str,
        example: str,
        until: str = "",
        plumbing: bool = False,
    ) -> None:
        self._function = function
        self._until = until
        self.access = access
        self.caller = caller
        self.summary = summary
        self.example = example
        self.plumbing = plumbing
        """It serves a shell-only command, and is not a command or a tool itself."""

    @property
    def function(self) -> Callable[..., Any]:
        return _load(self._function)

    @property
    def until(self) -> Callable[..., Any] | None:
        """For a method that can wait: given its first result, the final one, or None while there is none yet."""
        return _load(self._until) if self._until else None

    @property
    def params(self) -> Any:
        return self.function.__annotations__["params"]


_loaded: dict[str, Callable[..., Any]] = {}


def _load(name: str) -> Callable[..., Any]:
    """Imported on first use, so that a shell command loads only the rules that it needs."""
    if name not in _loaded:
        module, _, function = name.rpartition(".")
        _loaded[name] = getattr(import_module(f"teamrpc.board.{module}"), function)
    return _loaded[name]


# fmt: off
METHODS = {
    "next": Method("work.pulling.next_card", ACTS, ITSELF,
        "Renew your lease, or take the best takeable card.", "next --mine", until="work.pulling.await_card"),
    "me": Method("cards.listing.me", READS, ANYBODY,
        "Your name, cards, holds and mail, and what to run next.", "me"),
    "done": Method("work.progress.done", ACTS, UNJOINED,
        "Finish a card; a gated one goes to review.", 'done 4 note "split into three jobs"'),
    "note": Method("cards.editing.note", ACTS, UNJOINED,
        "Write on a card, for whoever holds it next.", 'note 4 text "the parser is done; tests remain"'),
    "claim": Method("work.assignment.claim", ACTS, UNJOINED,
        "Take a backlog card for yourself.", "claim 4"),
    "start": Method("work.progress.start", ACTS, UNJOINED,
        "Move a card from plan to execute.", "start 4"),
    "block": Method("work.progress.block", ACTS, UNJOINED,
        "Say that a card cannot go on, and wake the lead.", 'block 4 kind decision note "which currency?"'),
    "unblock": Method("work.progress.unblock", ACTS, UNJOINED,
        "Return a blocked card to its lane.", 'unblock 4 note "use EUR"'),
    "pause": Method("sessions.joining.pause", ACTS, MEMBER,
        "Keep a lease and holds through a rate limit or a long job.", "pause 2h"),
    "hold": Method("work.path_holds.hold", ACTS, MEMBER,
        "Keep peers off files or folders: all of them, or none.", "hold src/billing docs/billing.md"),
    "unhold": Method("work.path_holds.unhold", ACTS, MEMBER,
        "Let go of paths; with none named, of all your own.", "unhold src/billing"),
    "holds": Method("work.path_holds.holds", READS, ANYBODY,
        "Who holds which paths.", "holds src"),

    "round": Method("round.round.look", READS, ANYBODY,
        "The team at a glance: agents, what needs you, lanes and mail.", "round since 12h"),
    "assign": Method("work.assignment.assign", ACTS, MEMBER,
        "Hand a backlog card to a member, and wake it.", 'assign 4 to billing-core note "start with the tests"'),
    "offer": Method("work.assignment.offer", ACTS, MEMBER,
        "Tell every live member of a card; the first claim wins.", 'offer 5 note "whoever is free"'),
    "reclaim": Method("work.assignment.reclaim", ACTS, UNJOINED,
        "Take a card back to backlog, with its notes.", "reclaim 4"),
    "contract": Method("work.gates.contract", ACTS, UNJOINED,
        "Write a card's terms, which gates it.",
        'contract 4 goal "Split the job" acceptance "Three jobs run" scope-out "The UI" verify "pytest -q"'),
    "approve": Method("work.gates.approve", ACTS, MEMBER,
        "Sign a contract as it stood at a rev.", "approve 4 rev 3"),
    "reject": Method("work.gates.reject", ACTS, MEMBER,
        "Send a contract, or finished work, back to its holder.", 'reject 4 reason "verify tests nothing"'),
    "review": Method("work.gates.review", ACTS, MEMBER,
        "Spot-check a card by its verify command; a pass closes it.", "review 4"),
    "landed": Method("work.progress.landed", ACTS, UNJOINED,
        "Say that a done card has landed, after a squash or a pull request.", "landed 4"),

    "add": Method("cards.editing.add", ACTS, ANYBODY,
        "Add a card to backlog.", 'add "Split the invoice job" priority high blocked-by 3'),
    "list": Method("cards.listing.list_cards", READS, ANYBODY,
        "Cards in pull order, done ones last, a page at a time.", "list --ready"),
    "show": Method("cards.listing.show", READS, ANYBODY,
        "One card, whole.", "show 4"),
    "log": Method("round.history.log", READS, ANYBODY,
        "Every change, with who made it and when.", "log 4 since 12h"),
    "edit": Method("cards.editing.edit", ACTS, UNJOINED,
        "Change a card's fields; an empty text clears one.", "edit 4 priority low"),
    "reopen": Method("cards.editing.reopen", ACTS, MEMBER,
        "Return a done or dropped card to backlog, unsigned.", 'reopen 4 note "it fails on leap days"'),
    "drop": Method("cards.editing.drop", ACTS, MEMBER,
        "Take a card off the board.", 'drop 4 note "no longer wanted"'),

    "send": Method("mail.messages.send", ACTS, MEMBER,
        "Mail a member and wake it; `to all` wakes nobody.", 'send to billing-core text "the schema has changed"'),
    "ask": Method("mail.messages.ask", ACTS, MEMBER,
        "Put a question to a member, and optionally wait for the answer.",
        'ask to billing-core question "what is left on #4?" --wait', until="mail.messages.await_answer"),
    "answer": Method("mail.messages.answer", ACTS, MEMBER,
        "Answer a question that was put to you.", 'answer 12 text "only the tests"'),
    "inbox": Method("mail.messages.inbox", READS, ANYBODY,
        "Your unread mail, oldest first. Looking consumes nothing.", "inbox"),
    "ack": Method("mail.messages.ack", ATTENDS, MEMBER,
        "Mark your mail read.", "ack 12 13"),
    "wait": Method("mail.wakes.wait", ATTENDS, MEMBER,
        "Block until mail comes that wakes you.", "wait --timeout 10m", until="mail.wakes.await_mail"),
    "listen": Method("mail.wakes.listen", ATTENDS, MEMBER,
        "Choose this connection's notifications, and say whether you are busy.", "listen wake"),
    "join": Method("sessions.joining.join", ACTS, ITSELF,
        "Pick or change your name, or inherit a gone member's.", "join billing-core"),
    "leave": Method("sessions.joining.leave", ACTS, MEMBER,
        "Leave the team. Your cards and mail wait for you.", "leave"),

    "lines": Method("cards.listing.list_lines", READS, ANYBODY,
        "As list, but only what a line shows of each card, which is much quicker.", "list", plumbing=True),
    "records": Method("cards.listing.source_records", READS, ANYBODY,
        "The source's records in its own order, and its bad ones.", "issues", plumbing=True),
    "snapshot": Method("transfer.exporting.snapshot", READS, ANYBODY,
        "One moment of the whole board as JSON Lines, a part at a time.", "export", plumbing=True),
    "restore": Method("transfer.importing.restore", ACTS, MEMBER,
        "Take an export in parts, and at the last make the board equal to it.", "import board.jsonl", plumbing=True),
    "seat": Method("sessions.seats.record_panes", ACTS, ITSELF,
        "Record a pane identity for each seat that is not running.", "up --no-launch", plumbing=True),
    "health": Method("round.health.health", READS, ANYBODY,
        "The seats, and what is wrong with the team file, the source or the broker.", "doctor", plumbing=True),
    "guard": Method("sessions.agent_hosts.guard", READS, ANYBODY,
        "Around a tool call: peers' holds on its paths, and whether `turn` has anything to do.", "hook claude",
        plumbing=True),
    "turn": Method("sessions.agent_hosts.report", ATTENDS, ITSELF,
        "Report a moment of an agent host's session, and get the mail to show in it.", "hook claude", plumbing=True),
    "vigil": Method("sessions.agent_hosts.vigil", ATTENDS, ITSELF,
        "Wait until you are idle and owed a wake; with no senders, until a newer vigil or your leaving.",
        "hook claude --wait", until="sessions.agent_hosts.await_wake", plumbing=True),
}
# fmt: on
