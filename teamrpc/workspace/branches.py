"""The name of a card's branch, from the template in `workspace.branch`."""

import re

_SLOT = "{task}"
_NOT_IN_A_BRANCH = r"[\s~^:?*\[\\{}]|\.\.|//|^[-/.]|/\.|[/.]$|\.lock(/|$)"


def template_fault(template: str) -> str | None:
    if template.count(_SLOT) != 1:
        return f"must have {_SLOT} in it once, such as cards/{_SLOT}"
    if re.search(_NOT_IN_A_BRANCH, template.replace(_SLOT, "1")):
        return f"must be a name that git allows for a branch, with no placeholder but {_SLOT}"
    return None


def folder(template: str) -> str:
    """The folder under `refs/heads` that has every card's branch; empty if they have none of their own."""
    return template.partition(_SLOT)[0].rpartition("/")[0]


def of_card(template: str, card: str) -> str:
    """A dot that git would refuse becomes `%2E`. No id has a `%`, so two cards never share a name."""
    return template.replace(_SLOT, re.sub(r"\.(?=\.|$|lock$)", "%2E", card))


def card_of(template: str, branch: str) -> str:
    """The id in a branch's name; empty if the name does not fit the template."""
    before, _, after = template.partition(_SLOT)
    fits = branch.startswith(before) and branch.removeprefix(before).endswith(after)
    return branch.removeprefix(before).removesuffix(after).replace("%2E", ".") if fits else ""
