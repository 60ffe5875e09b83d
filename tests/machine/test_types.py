"""The model's types are tight enough that mypy catches a slip of the pen."""

import re

import pytest

from harness import PROJECT

PREAMBLE = """\
from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamshell.shell import Shell

def slips(tx: Tx, card: Card, shell: Shell) -> None:
    assert card.block
"""
PAIRS = [
    ('cards.change(tx, card, "execute")', 'cards.change(tx, card, "exceute")'),
    ("cards.change(tx, card, holder=tx.me.id)", "cards.change(tx, card, holdr=tx.me.id)"),
    ('print(card.block["kind"])', 'print(card.block["knd"])'),
    ("print(tx.facts.plans)", "print(tx.facts.plan)"),
    ('print(card.stage == "hidden")', 'print(card.stage == "hiden")'),
    ('print(shell.team.show(card=1)["card"]["holder"])', 'print(shell.team.show(card=1)["card"]["owner"])'),
    ('print(tx.settings.gates == "always")', 'print(tx.settings.gates == "alway")'),
    ('print(tx.count("event"))', 'print(tx.count("events"))'),
]


def test_mypy_accepts_each_line_and_rejects_its_slip(tmp_path, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(PROJECT / "clients/shell"))
    api = pytest.importorskip("mypy.api", reason="mypy is not installed")
    lines = [line for pair in PAIRS for line in pair]
    report = api.run(
        [
            "--strict",
            "--config-file=",
            "--cache-dir",
            str(tmp_path),
            "--command",
            PREAMBLE + "".join(f"    {line}\n" for line in lines),
        ]
    )[0]
    first = PREAMBLE.count("\n") + 1
    rejected = {lines[int(number) - first] for number in re.findall(r"<string>:(\d+): error", report)}
    assert rejected == {slip for _, slip in PAIRS}, report
