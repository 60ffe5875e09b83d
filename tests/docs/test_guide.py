"""The guide's commands run in its order, and print what it shows. A script stands in for the agent."""

import os
import pty
import re
from collections import Counter

from harness import PROJECT
from run import scripted_agent

GUIDE = (PROJECT / "docs/guide.md").read_text(encoding="utf-8")
# Times, durations, commits, the question's number, and which of two equal seats took a card.
VARYING = r"\d\d:\d\d:\d\d|\b(\d+[smh])+\b|\b[0-9a-f]{12}\b|(?<=answer )\d+|(?<=re: )\d+|(?<=claude-)\d"


def blocks(language):
    return "".join(re.findall(f"^```{language}\n(.*?)^```", GUIDE, re.S | re.M))


def settled_lines(text):
    """The lines, less all that a race decides: their order, what varies, and which cards landed in one batch."""
    text = re.sub(r"^(.* landed +)(#\S+), (#\S+)( on .*)", r"\1\2\4\n\1\3\4", text, flags=re.M)
    return Counter(" ".join(re.sub(VARYING, "_", line).split()) for line in text.splitlines() if line)


def writes(name, tokens):
    test = f"import unittest, {name}\nclass Test(unittest.TestCase):\n    def test(self): assert {name}.WORKS\n"
    return [
        [["edit", f"{name}.py", "WORKS = True\n"], ["edit", f"test_{name}.py", test], ["finish"], ["usage", tokens]]
    ]


def stand_in_for_claude(team):
    asks = [[["run", "team ask to owner question 'Which bank?'"], ["usage", 21_000]]]
    cards = {
        "> Add VAT": [writes("vat", 52_000)],
        "> Add discounts": [writes("discounts", 48_000)],
        "> Print receipts": [writes("receipts", 64_000)],
        "> Take payments": [asks, writes("payments", 57_000)],
    }
    (program := team.folder / "agent/claude-agent-acp").parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {scripted_agent.command(team.folder / 'script.json', cards=cards)}\n")
    program.chmod(0o755)
    team.env["PATH"] = f"{program.parent}:{team.env['PATH']}"


def test_the_guide_takes_its_plan_to_main(team):
    stand_in_for_claude(team)
    (team.root / ".agents/team.yaml").unlink()
    team.commit("test_till.py", "import unittest\nclass Test(unittest.TestCase):\n    def test(self): pass\n")
    (team.root / "plan.md").write_text(blocks("markdown"))
    keyboard, terminal = pty.openpty()
    for step in re.split(r"^\$ ", blocks("console"), flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        if command.startswith("team answer "):
            command = command.replace(" 1 ", f" {team.owner.round()['needs_you'][0]['mail']} ")
        if "[y/N] y\n" in shown:
            os.write(keyboard, b"y\n")
        process = team.spawn(["bash", "-c", command], stdin=terminal, id=None)
        out, err = (each.decode() for each in process.communicate(timeout=120))
        assert (process.returncode, err) == (4 if "1 left" in shown else 0, ""), command
        printed, expected = settled_lines(out.replace("[y/N] ", "[y/N] y\n")), settled_lines(shown)
        is_excerpt = expected.pop("…", 0)
        assert expected == (printed & expected if is_excerpt else printed), command
    os.close(keyboard)
    os.close(terminal)
    assert (team.root / "payments.py").exists()
