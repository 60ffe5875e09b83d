"""`team land`: its options, and the owner's approval."""

import signal
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamrpc.protocol.refusal import Cancelled, Invalid, Refusal
from teamrpc.workspace.checkout import Checkout
from teamshell.land.events import Event
from teamshell.land.lander import Options, running
from teamshell.land.printing import Printer, closing
from teamshell.notify import Notifier
from teamshell.shell import Shell
from teamshell.worktrees import consent

if TYPE_CHECKING:
    from teamrpc.protocol import results


class LandParams(TypedDict, total=False):
    cards: Annotated[list[str], "only these cards"]
    watch: Annotated[bool, "keep landing, until stopped"]
    push: Annotated[bool, "keep the base's upstream level: fetch, land on top, push"]
    yes: Annotated[bool, "approve set-up and verify without being asked; for the owner"]
    notify: Annotated[str, "a command to run for each new row in NEEDS YOU and at the end, with JSON on stdin"]


def land(shell: Shell, params: LandParams) -> int:
    is_watching, named = params.get("watch", False), [card.removeprefix("#") for card in params.get("cards", ())]
    if is_watching and named:
        raise Invalid("land.invocation", "--watch lands every card, so it takes none by name")
    printer, code = Printer(shell), 0
    notifier: Notifier | None = None

    def tell(event: Event) -> None:
        printer.tell(event)
        if notifier and event.kind == "idle":
            notifier.look()

    def tick() -> None:
        printer.tick()
        if notifier:
            notifier.glance()

    approve = partial(require_approved, shell.checkout)
    options = Options(approve, tell, shell.catch_stop_signals(), named, params.get("push", False), tick)
    with running(shell.client, shell.checkout, options) as lander:
        catching = signal.signal(signal.SIGINT, signal.default_int_handler)  # so that Ctrl-C ends the question
        consent.require(shell, _commands(lander.workspace), yes=params.get("yes", False))
        signal.signal(signal.SIGINT, catching)
        if command := params.get("notify"):
            notifier = Notifier(command, shell.team, shell.folder, printer.notice)
        try:
            (lander.watch if is_watching else lander.land)()
        except Cancelled:
            code = 0 if is_watching else 130
            printer.notice("stopped")
        finally:
            printer.erase()
            if notifier:
                notifier.end("land", lander.summary)
    if shell.as_json:
        shell.document({**lander.summary, "warnings": printer.notices})
    else:
        shell.say(closing(lander.summary))
    return code


def _commands(workspace: "results.Workspace") -> list[consent.Commands]:
    """With nothing to check there is no worktree, and so no set-up."""
    return consent.setup_and_verify(workspace) if workspace["verify"] else []


def require_approved(checkout: Checkout, workspace: "results.Workspace") -> None:
    """`--yes` is for the commands as they are at the start, and not for what they become during the night."""
    record = consent.Consent(checkout, "land")
    if new := [each.title for each in _commands(workspace) if not record.covers(each)]:
        message = f"{' and '.join(new)} {'is' if len(new) == 1 else 'are'} new or changed"
        raise Refusal("land.unapproved", message, "the owner starts `team land` again, and approves")
