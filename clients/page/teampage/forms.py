"""What the page can do: a form for each method that it offers."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.remedies import Value, run

NOT_PARAMS = ("as", "stuck_holder")
"""Hidden fields that are for the page, and not for the method: whom to act as, and whose row a reclaim came from."""


class Field(NamedTuple):
    name: str
    label: str
    kind: Literal["line", "text", "member", "block"] = "line"
    required: bool = False
    hint: str = ""


class Form(NamedTuple):
    label: str
    submit: str
    """The text of the button that sends it."""
    hidden: tuple[str, ...] = ("card", "rev")
    """The params that the user does not type, besides the `key` that every form has."""
    fields: tuple[Field, ...] = ()
    explanation: str = ""
    amends: bool = False
    """It starts from the card's present values, and sends only those that were changed."""
    signs: bool = False
    """It shows the contract that it signs."""
    replaces_run: bool = False
    """It has a way to do without the verify command, which only the shell can run."""
    calls: str | None = None
    """Its method, if that is not its own name."""

    @property
    def params(self) -> set[str]:
        return {"key", *self.hidden, *(field.name for field in self.fields)}


_NOTE = Field("note", "Note", "text")
_TO = Field("to", "To", "member", required=True)
_CARD_FIELDS = (
    Field("title", "Title", required=True),
    Field("description", "Description", "text"),
    Field("priority", "Priority", hint="high, P1 or 2"),
    Field("blocked_by", "Waits on", hint="3, 7"),
    Field("parent", "Part of", hint="2"),
    Field("labels", "Labels", hint="billing, bug"),
)
_TERMS = (
    Field("goal", "Goal", "text"),
    Field("acceptance", "Acceptance", "text"),
    Field("scope_out", "Out of scope", "text"),
    Field("verify", "Verify command", "text"),
)

# In the order in which a card offers them.
# fmt: off
FORMS = {
    "approve": Form("Approve", "Approve this contract", signs=True),
    "review": Form("Review", "Sign without a run", signs=True,
        fields=(Field("reason", "Or sign without a run, and say why", "text", required=True),), replaces_run=True),
    "reject": Form("Reject", "Send it back", fields=(Field("reason", "Reason", "text", required=True),)),
    "unblock": Form("Unblock", "Unblock", fields=(Field("note", "What has changed", "text"),)),
    "assign": Form("Assign", "Assign", fields=(_TO, _NOTE)),
    "offer": Form("Offer", "Offer", fields=(_NOTE,),
        explanation="Every live member is told, and the first claim wins."),
    "landed": Form("Landed", "Mark as landed",
        fields=(Field("reason", "Why it counts as landed", "text", required=True),),
        explanation="Git does not show its work in the base. To merge it, run team land instead."),
    "reclaim": Form("Reclaim", "Reclaim",
        explanation="The card returns to backlog with its notes, and its holder is told."),
    "note": Form("Note", "Add note", fields=(Field("text", "Note", "text", required=True),)),
    "contract": Form("Contract", "Save contract", fields=_TERMS, amends=True,
        explanation="A contract gates the card. Changing a line erases its signatures."),
    "edit": Form("Edit", "Save", fields=_CARD_FIELDS, amends=True),
    "block": Form("Block", "Block",
        fields=(Field("kind", "Kind", "block", required=True), _NOTE, Field("on", "Until this card lands", hint="7")),
        explanation="Name a card, and the block lifts by itself. Without one it needs a note, and wakes the lead."),
    "done": Form("Done", "Mark as done", fields=(_NOTE,)),
    "reopen": Form("Reopen", "Reopen", fields=(_NOTE,), explanation="The card returns to backlog, unsigned."),
    "drop": Form("Drop", "Drop", fields=(_NOTE,), explanation="The card leaves the board. It can be reopened."),

    "add": Form("New card", "Add card", (), _CARD_FIELDS),
    "send": Form("Message", "Send", (), (_TO, Field("text", "Message", "text", required=True))),
    "ask": Form("Ask", "Ask", (),
        (_TO, Field("question", "Question", "text", hint="Left empty, it asks how the work stands"))),
    "answer": Form("Answer", "Send answer", ("re",), (Field("text", "Your answer", "text", required=True),)),
    "pause": Form("Pause", "Pause", ("member",), (Field("for", "For", required=True, hint="30m or 2h"),),
        explanation="It keeps its cards and paths, and is offered no new card. A turn under way is not interrupted."),
    "resume": Form("Resume", "Resume now", ("member", "for"), calls="pause",
        explanation="Its pause ends. If a rate limit still holds, it will be paused again."),
    "ack": Form("Mark read", "Mark read", ("ids",)),
}
# fmt: on


def named(method: str) -> Form:
    if method not in FORMS:
        raise Invalid("page.action", "the page has no such action", run("team --help"))
    return FORMS[method]


def params(method: str, given: object) -> dict[str, Value]:
    """A form's texts as the method's params. No other field passes, so the page cannot report a run of verify."""
    form = named(method)
    if not isinstance(given, Mapping) or not all(isinstance(value, str) for value in given.values()):
        raise Invalid("page.invocation", "a form is sent as an object of texts", "reload the page")
    if strays := sorted(set(given) - form.params - set(NOT_PARAMS)):
        raise Invalid(
            "page.invocation", f"the page's {method} does not take {strays[0][:40]!a}", run(f"team {method} --help")
        )
    return {name: _typed(name, value) for name, value in given.items()}


def _typed(name: str, value: str) -> Value:
    if name in ("blocked_by", "ids"):
        return value.replace(",", " ").split()
    if name == "labels":
        return value.split(",")
    return int(value) if name == "rev" and value.isdecimal() and len(value) < 10 else value
