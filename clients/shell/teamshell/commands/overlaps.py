"""`team overlaps`: the cards whose work would conflict."""

from collections.abc import Iterator

from teamrpc.protocol.params import NoParams
from teamrpc.protocol.text import counted
from teamshell import overlaps as finding
from teamshell.shell import Line, Shell

_MOST_PATHS = 10


def overlaps(shell: Shell, params: NoParams) -> None:
    works = shell.team.works()
    found = finding.find(shell.checkout, works["cards"])
    found["warnings"][:0] = works.get("warnings", ())
    bases = {each["card"]: each["work"]["base"] for each in works["cards"]}

    def lines() -> Iterator[Line]:
        for each in found["overlaps"]:
            (first, *other), paths = each["cards"], each["paths"]
            opponent = f"#{other[0]}" if other else f"the base, {bases[first]},"
            yield [(f"#{first}", "bold"), f" conflicts with {opponent} in {counted(len(paths), 'file')}"]
            yield from (f"  {path}" for path in paths[:_MOST_PATHS])
            if len(paths) > _MOST_PATHS:
                yield "  … (--json lists all)"
        if not found["overlaps"]:
            yield "no overlaps"

    shell.report(found, lines)
