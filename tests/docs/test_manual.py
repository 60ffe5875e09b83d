"""The docs stay true: their sessions run, their commands parse and their links lead somewhere."""

import os
import pty
import re
import shlex

import pytest

from harness import PROJECT
from teamrpc.protocol.refusal import Invalid
from teamshell import catalog, grammar

PAGES = [PROJECT / "README.md", PROJECT / "protocol.md", *sorted((PROJECT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(f"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


# The other pages' commands need a host, a tracker or a database, and run in those subjects' own tests.
@pytest.mark.parametrize(
    "name", ["README.md", "docs/cards.md", "docs/commands.md", "docs/pulling.md", "docs/members.md", "docs/plans.md"]
)
def test_a_console_session_runs_and_prints_what_is_shown(team, name):
    page = PROJECT / name
    (team.root / ".agents/team.yaml").unlink()
    controller, terminal = pty.openpty()
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        process = team.spawn(["bash", "-c", command], stdin=terminal, id="someone" if page.stem == "commands" else None)
        out, err = process.communicate(timeout=60)
        assert process.returncode == 0, (command, err)
        assert not shown or out.decode() == shown
    os.close(controller)
    os.close(terminal)


@each_page
def test_every_command_that_is_mentioned_parses(page):
    text = re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    inline = re.findall(r"`(?:\w+=\S+ )*team ([a-z]+(?: [^`]*)?)`", text)
    in_blocks = re.findall(
        r"^(?:\$ )?(?:\w+=\S+ )*team ([a-z]+(?: .*)?)$",
        "".join(blocks(page, "sh", "bash", "console")).replace("\\\n", ""),
        re.M,
    )
    for mention in inline + in_blocks:
        name, *words = shlex.split(re.split(r" [|<>&;] | && ", mention.replace("\\|", "|"))[0], comments=True)
        assert name in catalog.COMMANDS, mention
        # Prose may leave fields out, or put a placeholder in capitals or brackets for a value.
        try:
            grammar.parse(catalog.COMMANDS[name], [word for word in words if word[:1] not in "[" and word != "-"])
        except Invalid as error:
            assert re.search(r' needs |not "([A-Z]+|…)"|"\S*[]…]"', error.message), (mention, error.message)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
