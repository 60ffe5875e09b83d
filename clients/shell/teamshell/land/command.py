"""`team land`: its options, and the owner's approval."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from teamrpc.protocol.refusal import Cancelled, Invalid, Refusal
from teamshell.land.events import Event
from teamshell.land.lander import Lander, Options
from teamshell.land.printing import Printer, closing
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
    is_watching, printer, notifier = params.get("watch", False), Printer(shell), None
    if is_watching and params.get("cards"):
        raise Invalid("land.invocation", "--watch lands every card, so it takes none by name")
    if command := params.get("notify"):
        from teamshell.notify import Notifier

        notifier = Notifier(
            command, shell.team, shell.folder, lambda text: printer.tell(Event("notice", [], text=text))
        )

    def approve(workspace: "results.Workspace", *, at_start: bool = False) -> None:
        if workspace["verify"] or params.get("yes"):
            wanted = consent.setup_and_verify(workspace) if workspace["verify"] else []
            # `--yes` is for the commands as they are now, and not for whatever they become during the night.
            if at_start:
                consent.require(shell, wanted, yes=params.get("yes", False))
            elif new := [each.title for each in wanted if not consent.Consent(shell.checkout, "land").covers(each)]:
                message = f"{' and '.join(new)} is new or changed"
                raise Refusal("land.unapproved", message, "the owner starts `team land` again, and approves it")

    def tell(event: Event) -> None:
        printer.tell(event)
        if notifier and event.kind == "idle":
            notifier.look()

    def tick() -> None:
        printer.tick()
        if notifier:
            notifier.glance()

    approve(shell.team.workspace(), at_start=True)
    named = [card.removeprefix("#") for card in params.get("cards", ())]
    options = Options(approve, tell, shell.catch_stop_signals(), named, params.get("push", False), tick)
    lander, code = Lander(shell.client, shell.checkout, options), 0
    with lander.running():
        try:
            lander.watch() if is_watching else lander.land()
        except Cancelled:
            code = 0 if is_watching else 130
            printer.tell(Event("notice", [], text="stopped"))
        finally:
            printer.erase()
            if notifier:
                notifier.end("land", lander.summary)
    shell.report(
        {**lander.summary, "warnings": printer.notices} if shell.as_json else {}, lambda: closing(lander.summary)
    )
    return code
