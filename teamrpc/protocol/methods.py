"""The one table of methods. The server, the shell, its help, MCP's tools and the reference all come from it.

Whatever sets one method apart from the others is a column here, so that no other code tests a method's name.
Types and rules are named by text and imported on first use, because a shell command can afford to load only its own.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

Access = Literal[
    "reads",
    "attends",  # It writes only what the caller has seen or wants to hear of, so plan mode allows it.
    "acts",
]
Caller = Literal[
    "member",  # The caller joins the team first, and if it cannot, the call is refused.
    "unjoined",  # A caller that cannot join is only warned, so that no work is lost.
    "anybody",  # It needs no identity.
    "custom",  # The rule admits its caller itself.
]
Minded = Literal[
    "given",  # Each field of the card, or line of its contract, that the call writes.
    "task",  # Its title and description.
    "contract",
    "work",  # What was submitted.
    "lane",
    "holder",
    "block",
    "approval",
    "review",
    "landed",
]
Awaited = Literal["card", "answer", "mail", "wake"]


class Wait:
    """How a method waits. Its rule `until` takes the first result, and returns the last, or None to go on waiting."""

    def __init__(self, awaited: Awaited, until: str, always: bool = False) -> None:
        self.awaited = awaited
        self.until = until
        self.always = always
        """Otherwise it waits only when the param `wait` is set."""


class Method:
    def __init__(
        self,
        rule: str,
        params: str,
        result: str,
        access: Access,
        caller: Caller,
        summary: str,
        example: str,
        *,
        wait: Wait | None = None,
        reminds: bool = True,
        renews: bool = True,
        makes_store: bool = True,
        needs_connect: bool = True,
        subscription: Literal["sets", "ends"] | None = None,
        lighter: str | None = None,
        submits: bool = False,
        takes: bool = False,
        surveys: bool = False,
        minds: tuple[Minded, ...] | None = None,
    ) -> None:
        self.rule = rule
        """The function under `teamrpc.board` that carries it out."""
        self._params, self._result = params, result
        self.access = access
        self.caller = caller
        self.summary = summary
        self.example = example
        self.wait = wait
        self.reminds = reminds
        """Whether its result warns of unread mail."""
        self.renews = renews
        """Whether calling it renews the caller's lease. Only a method that reads can leave the lease alone."""
        self.makes_store = makes_store and access != "reads"
        """Whether calling it in a repository with no team starts a board there."""
        self.needs_connect = needs_connect
        """Whether it is refused in a clone whose team file says `store: remote`, until `team connect`."""
        self.subscription = subscription
        """What it does to the notifications that its connection gets."""
        self.lighter = lighter
        """A quicker method with the same params, whose result is enough to print."""
        self.submits = submits
        """Whether it records the state of the caller's worktree as the card's work."""
        self.takes = takes
        """Whether it takes or resumes a card, after which a seat's worktree is put on that card's branch."""
        self.surveys = surveys
        """Whether it answers for the whole board, so that every card's plan file is checked first."""
        self.minds = minds
        """The parts of its card whose change since the param `rev` refuses it. A signature checks its own `rev`."""

    @cached_property
    def params(self) -> type:
        shape: type = load(f"teamrpc.protocol.params.{self._params}")
        return shape

    @property
    def result(self) -> type:
        shape: type = load(f"teamrpc.protocol.results.{self._result}")
        return shape

    def waits(self, params: Mapping[str, object]) -> bool:
        return bool(self.wait and (self.wait.always or params.get("wait")))


def load(name: str) -> Any:
    """The class or function with this dotted name. `importlib` would add half a millisecond to every command."""
    module, _, attribute = name.rpartition(".")
    return getattr(__import__(module, fromlist=[attribute]), attribute)


# fmt: off
GROUPS = {
"Doing the work": {
    "next": Method("work.pulling.next_card", "pulling.NextParams", "Pulled", "acts", "custom",
        "Renew your lease, or take the best takeable card.", "next --mine",
        wait=Wait("card", "work.pulling.await_card"), makes_store=False, takes=True),
    "me": Method("round.me.me", "NoParams", "Me", "reads", "anybody",
        "Your name, peers, cards, holds and mail, and what to run next.", "me", reminds=False),
    "done": Method("work.progress.done", "runs.DoneParams", "CardResult", "acts", "unjoined",
        "Finish a card; a gated one goes to review.", 'done 4 note "split into three jobs"', submits=True,
        minds=("lane", "holder", "task", "contract")),
    "note": Method("cards.editing.note", "cards.NoteParams", "CardResult", "acts", "unjoined",
        "Write on a card, for whoever holds it next.", 'note 4 text "the parser is done; tests remain"', minds=()),
    "claim": Method("work.assignment.claim", "ActParams", "CardResult", "acts", "unjoined",
        "Take a backlog card for yourself.", "claim 4", takes=True, minds=("lane", "holder", "task", "contract")),
    "start": Method("work.progress.start", "MoveParams", "CardResult", "acts", "unjoined",
        "Move a card from plan to execute.", "start 4", takes=True, minds=("lane", "holder", "contract")),
    "block": Method("work.progress.block", "work.BlockParams", "CardResult", "acts", "unjoined",
        "Make a card wait `on` another; or say why it cannot go on, and wake the lead.",
        'block 4 kind decision note "which currency?"', minds=("lane", "holder")),
    "unblock": Method("work.progress.unblock", "MoveParams", "CardResult", "acts", "unjoined",
        "Return a blocked card to its lane.", 'unblock 4 note "use EUR"', minds=("lane", "holder", "block")),
    "pause": Method("sessions.joining.pause", "sessions.PauseParams", "MemberResult", "acts", "member",
        "Keep your lease and holds through a rate limit or a long job.", "pause 2h"),
    "hold": Method("work.path_holds.hold", "paths.HoldParams", "Paths", "acts", "member",
        "Keep peers off files or folders. If a peer holds one, you get none.", "hold src/billing docs/billing.md"),
    "unhold": Method("work.path_holds.unhold", "paths.UnholdParams", "Paths", "acts", "member",
        "Let go of paths; with none named, of all your own.", "unhold src/billing"),
    "holds": Method("work.path_holds.holds", "paths.PathsParams", "Paths", "reads", "anybody",
        "Who holds which paths.", "holds src"),
},
"Leading": {
    "round": Method("round.round.round", "round.RoundParams", "Round", "reads", "anybody",
        "The team at a glance: agents, what needs you, lanes and mail.", "round since 12h",
        reminds=False, lighter="glance", surveys=True),
    "assign": Method("work.assignment.assign", "work.AssignParams", "Handoff", "acts", "member",
        "Hand a backlog card to a member, and wake it.", 'assign 4 to billing-core note "start with the tests"',
        minds=("lane", "holder", "task", "contract")),
    "offer": Method("work.assignment.offer", "MoveParams", "Handoff", "acts", "member",
        "Tell every live member of a card; the first claim wins.", 'offer 5 note "whoever is free"',
        minds=("lane", "holder", "task", "contract")),
    "reclaim": Method("work.assignment.reclaim", "ActParams", "Reclaimed", "acts", "unjoined",
        "Take a card back to backlog, with its notes.", "reclaim 4", minds=("lane", "holder")),
    "contract": Method("work.gates.contract", "gates.ContractParams", "CardResult", "acts", "unjoined",
        "Write a card's terms. It then needs an approval and a review.",
        'contract 4 goal "Split the job" acceptance "Three jobs run" scope-out "The UI" verify "pytest -q"',
        minds=("given", "work")),
    "approve": Method("work.gates.approve", "gates.ApproveParams", "CardResult", "acts", "member",
        "Approve a contract, as it was when you read it.", "approve 4 rev 3"),
    "reject": Method("work.gates.reject", "gates.RejectParams", "CardResult", "acts", "member",
        "Send a contract, or finished work, back to its holder.", 'reject 4 reason "verify tests nothing"',
        minds=("lane", "contract", "work", "approval", "review", "landed")),
    "review": Method("work.gates.review", "runs.ReviewParams", "CardResult", "acts", "member",
        "Check a card's work with its verify command; a pass closes it.", "review 4"),
    "landed": Method("work.landing.landed", "landing.LandedParams", "CardResult", "acts", "unjoined",
        "Say that a done card has landed, where git does not show it.", 'landed 4 reason "merged with changes"',
        minds=("lane", "work")),
},
"Cards": {
    "add": Method("cards.editing.add", "cards.AddParams", "CardResult", "acts", "anybody",
        "Add a card to backlog.", 'add "Split the invoice job" priority high blocked-by 3'),
    "list": Method("cards.listing.list_cards", "cards.ListParams", "Cards", "reads", "anybody",
        "Cards in pull order, done ones last, a page at a time.", "list --ready", lighter="lines"),
    "show": Method("cards.listing.show", "CardParams", "Shown", "reads", "anybody",
        "One card, with all its notes.", "show 4"),
    "log": Method("round.history.log", "round.LogParams", "Events", "reads", "anybody",
        "Every change, with who made it and when.", "log 4 since 12h"),
    "edit": Method("cards.editing.edit", "cards.EditParams", "CardResult", "acts", "unjoined",
        "Change a card's fields; an empty text clears one.", "edit 4 priority low", minds=("given",)),
    "reopen": Method("work.dropping.reopen", "MoveParams", "CardResult", "acts", "member",
        "Return a done or dropped card to backlog, unsigned.", 'reopen 4 note "it fails on leap days"',
        minds=("lane", "work", "landed")),
    "drop": Method("work.dropping.drop", "MoveParams", "CardResult", "acts", "member",
        "Take a card off the board.", 'drop 4 note "no longer wanted"', minds=("lane", "holder", "task", "landed")),
},
"Mail and members": {
    "send": Method("mail.messages.send", "mail.SendParams", "Sent", "acts", "member",
        "Mail a member and wake it; `to all` wakes nobody.", 'send to billing-core text "the schema has changed"'),
    "ask": Method("mail.messages.ask", "mail.AskParams", "Asked", "acts", "member",
        "Put a question to a member, and optionally wait for the answer.",
        'ask to billing-core question "what is left on #4?" --wait', wait=Wait("answer", "mail.messages.await_answer")),
    "answer": Method("mail.messages.answer", "mail.AnswerParams", "MailResult", "acts", "member",
        "Answer a question that was put to you.", 'answer 12 text "only the tests"'),
    "inbox": Method("mail.messages.inbox", "mail.InboxParams", "Inbox", "reads", "anybody",
        "Your unread mail, oldest first. It stays unread until you ack it.", "inbox", reminds=False),
    "ack": Method("mail.messages.ack", "mail.AckParams", "Acked", "attends", "member",
        "Mark your mail read.", "ack 12 13"),
    "wait": Method("sessions.listening.wait", "mail.WaitParams", "Wake", "attends", "member",
        "Block until mail comes that wakes you.", "wait --timeout 10m",
        wait=Wait("mail", "sessions.listening.await_mail", always=True), reminds=False),
    "listen": Method("sessions.listening.listen", "mail.ListenParams", "MemberResult", "attends", "member",
        "Choose this connection's notifications, and say whether you are busy.", "listen wake",
        reminds=False, subscription="sets"),
    "join": Method("sessions.joining.join", "sessions.JoinParams", "MemberResult", "acts", "custom",
        "Pick or change your name, or inherit a gone member's.", "join billing-core"),
    "leave": Method("sessions.joining.leave", "KeyParams", "MemberResult", "acts", "member",
        "Leave the team. Your cards and mail wait for you.", "leave", subscription="ends"),
}}
"""The methods that are also commands of the shell and actions over MCP, under their headings in the help."""

PLUMBING = {
    "lines": Method("cards.listing.list_lines", "cards.ListParams", "CardLines", "reads", "anybody",
        "As list, but only what a line shows of each card, which is much quicker.", "list"),
    "card": Method("cards.listing.show", "CardParams", "Shown", "reads", "anybody",
        "As show, but it does not renew your lease, so a view can repeat it.", "board", reminds=False, renews=False),
    "moves": Method("cards.moves.of_cards", "cards.MovesParams", "Moves", "reads", "anybody",
        "For each of these cards, the actions that you may take on it now.", "board", reminds=False, renews=False),
    "message": Method("mail.messages.message", "mail.MessageParams", "MailResult", "reads", "anybody",
        "One message with its whole text, which the round cuts at 2,000 characters.", "", reminds=False, renews=False),
    "states": Method("cards.listing.states", "cards.PageParams", "CardStates", "reads", "anybody",
        "The lane and holder of every card, hidden ones too, a page at a time.", "", reminds=False),
    "glance": Method("round.round.glance", "round.RoundParams", "Round", "reads", "anybody",
        "`round`, with rows for only the first 8 cards that nobody holds.", "", reminds=False, surveys=True),
    "outline": Method("round.outline.outline", "views.OutlineParams", "Outline", "reads", "anybody",
        "The plan a level at a time, with its blockers and its longest chain.", "board", reminds=False, renews=False),
    "roster": Method("round.roster.roster", "views.SinceParams", "Roster", "reads", "anybody",
        "What each member has just said and done, and its attempts since a moment.", "board",
        reminds=False, renews=False),
    "timeline": Method("round.timeline.timeline", "views.SinceParams", "Timeline", "reads", "anybody",
        "The attempts, pauses, returns and landings since a moment, and what is left.", "board",
        reminds=False, renews=False),
    "members": Method("round.round.list_members", "NoParams", "Members", "reads", "anybody",
        "Every member and seat, with its state.", "", reminds=False),
    "overview": Method("round.health.overview", "NoParams", "Overview", "reads", "anybody",
        "The board's rev, which rises with every change, and the path of its task file.", "", reminds=False),
    "records": Method("cards.listing.source_records", "cards.PageParams", "Records", "reads", "anybody",
        "The task source's records in its own order, and the problems with its bad ones.", "issues"),
    "snapshot": Method("transfer.exporting.snapshot", "transfer.SnapshotParams", "Snapshot", "reads", "anybody",
        "The whole board at one moment, as JSON Lines, a part at a time.", "export", needs_connect=False),
    "restore": Method("transfer.importing.restore", "transfer.RestoreParams", "Restored", "acts", "member",
        "Take an export in parts, and after the last, make the board equal to it.", "import board.jsonl"),
    "adopt": Method("adoption.adopting.adopt", "adoption.AdoptParams", "Adopted", "acts", "member",
        "Take other tools' backlogs in parts, and after the last, add and update their cards.", "adopt plan.md"),
    "preview": Method("adoption.adopting.preview", "adoption.AdoptParams", "Adopted", "reads", "anybody",
        "What `adopt` would return. It changes nothing.", "adopt plan.md --dry-run"),
    "seat": Method("sessions.seats.record_panes", "sessions.SeatParams", "Seats", "acts", "custom",
        "Give each seat that is not running an identity to start under.", "up --no-launch"),
    "health": Method("round.health.health", "NoParams", "Health", "reads", "anybody",
        "The seats, and what is wrong with the team file, the source or the broker.", "doctor"),
    "workspace": Method("work.workspaces.workspace", "NoParams", "Workspace", "reads", "anybody",
        "The home checkout, the base, and the commands that set a worktree up and check it.", "land", reminds=False),
    "works": Method("work.workspaces.works", "NoParams", "Works", "reads", "anybody",
        "Where the work of each begun card is, until it has landed.", "overlaps", reminds=False),
    "queue": Method("work.merge_queue.queue", "landing.QueueParams", "Queue", "reads", "anybody",
        "The done cards that have not landed, oldest first, and what the lander is checking.", "", reminds=False),
    "lander": Method("work.lander_reports.lander", "landing.LanderParams", "LanderQueue", "acts", "member",
        "Be the lander while this connection listens, and get the queue as git shows it now.", "land", reminds=False),
    "check": Method("work.lander_reports.check", "landing.CheckParams", "Result", "acts", "member",
        "Say what the lander is checking, or what is wrong with the base.", "land", reminds=False),
    "verdict": Method("work.lander_reports.verdict", "landing.VerdictParams", "CardResult", "acts", "member",
        "Say what the lander has found for one card.", "land", reminds=False),
    "runner": Method("run.enlisting.runner", "unattended.RunnerParams", "Runner", "acts", "custom",
        "Look at what a run would use, give its seats their identities, or end it.", "run", reminds=False),
    "crew": Method("run.crew.crew", "unattended.CrewParams", "Crew", "reads", "anybody",
        "What each seat of `team run` is doing, and the card that each free one would take.", "peek api-core",
        reminds=False, renews=False),
    "attempt": Method("run.attempts.begin", "unattended.AttemptParams", "Begun", "acts", "member",
        "Lease a card for a seat of the run, and get an identity and a briefing for its agent.", "run",
        reminds=False, takes=True),
    "standing": Method("run.attempts.after_turn", "unattended.StandingParams", "AfterTurn", "acts", "member",
        "Record a turn of the seat's agent, and get where its card stands and its mail.", "run", reminds=False),
    "verifying": Method("run.verifying.verifying", "unattended.VerifyingParams", "Result", "acts", "member",
        "Say that a run's agent is running verify, so that the lander can check its card meanwhile.", "done 4",
        reminds=False),
    "outcome": Method("run.attempts.end", "unattended.OutcomeParams", "Result", "acts", "member",
        "End the seat's attempt, and say what follows: a retry, a pause, a block or a stop.", "run", reminds=False),
    "activity": Method("run.crew.activity", "unattended.ActivityParams", "Result", "acts", "custom",
        "Record what the run's agents have just said and done.", "run", reminds=False),
    "night": Method("run.night.night", "unattended.NightParams", "Night", "reads", "anybody",
        "What has landed since a moment, why each other card is left, and what the agents used.", "run", reminds=False),
    "guard": Method("sessions.agent_hosts.guard", "sessions.GuardParams", "Guard", "reads", "anybody",
        "Before or after a tool call: the peers that hold its paths, and whether to call `turn`.", "hook claude",
        reminds=False),
    "turn": Method("sessions.agent_hosts.report", "sessions.TurnParams", "Report", "attends", "custom",
        "Report an event in an agent host's session, and get the mail to show to its model.", "hook claude",
        reminds=False),
    "vigil": Method("sessions.agent_hosts.vigil", "sessions.VigilParams", "Vigil", "attends", "custom",
        "Wait until mail should wake your idle session, and get its senders. "
        "There are none if a newer `vigil` took over, or you left.", "hook claude --wait",
        wait=Wait("wake", "sessions.agent_hosts.await_wake"), reminds=False),
}
"""The methods behind other commands and the editor features. Each example is the command that uses it."""
# fmt: on

ACTIONS = {name: method for group in GROUPS.values() for name, method in group.items()}
METHODS = ACTIONS | PLUMBING
