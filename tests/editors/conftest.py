import pytest

from lsp_client import EditorClient
from seat_worktrees import SeatWorktree

TASKS = """\
- id: 1
  title: Split the invoice job
- id: 2
  title: Bill in euros
  blocked-by: [1]
"""


@pytest.fixture
def tasks(team):
    """The path of a task file with two records, in a team that has the member api-core."""
    team.use_tasks(TASKS)
    team.member("api-core")
    return team.root / ".agents/tasks.yaml"


@pytest.fixture
def submitted(team):
    """The seat of the card `work`, which is done and has not landed. It has every kind of file.

    Git is set to run a command for any diff, which would make the file `ran`.
    """
    seat = SeatWorktree(team, "one")
    seat.member.claim(team.owner.add("Round the totals", id="work"))
    files = {
        "README": b"beacon\nfirst new line\nsecond new line\n",
        "logo.png": b"\0\1",
        "huge.txt": b"line\n" * 300_000,
        "odd \udcff\n%{1} $(x).py": b"odd = 1\n",
    }
    for name, data in files.items():
        (seat.root / name).write_bytes(data)
    seat.git("add", "--all")
    seat.git("commit", "--message", "Round")
    seat.member.done("work")
    (team.root / ".git/info/attributes").write_text("* diff=own\n")
    for key in ("diff.own.textconv", "diff.own.command", "diff.external"):
        team.git("config", key, f"touch {team.folder}/ran; cat")
    return seat


@pytest.fixture
def editor(team):
    return lambda **options: EditorClient(team, **options)
