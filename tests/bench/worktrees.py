"""Worktrees of a repository with 60,000 files, and calls on a board with very many unlanded cards or plan files."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import product

from contenders import TEAM
from timing import at_least, at_most, heading, interleaved, row

from harness import CONTRACT, Team, eventually
from run import TOOLS
from teamrpc.board.cards.cards import OWN_POSITIONS

FILES, SEATS, UNLANDED, PLANS = 60_000, 8, 20_000, 400
COLUMNS = ("Command", "ms (p99)", "Against", "ms (p99)", "Ratio", "Target")


def fast_import(team, repository, commits):
    """Each commit is a branch, its parent or None, and its files."""
    stream = []
    for branch, parent, files in commits:
        stream += [f"commit refs/heads/{branch}", "committer test <test@example.invalid> 1700000000 +0000", "data 0"]
        stream += [f"from {parent}"] if parent else []
        stream += [f"M 644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=repository, env=team.env, input="\n".join([*stream, ""]), text=True, check=True)


@contextlib.contextmanager
def large(scratch):
    with contextlib.closing(Team(scratch)) as team:
        if not (cached := TOOLS / f"files-{FILES}.git").exists():
            team.git("init", "--quiet", "--bare", draft := f"{cached}.{os.getpid()}")
            files = {f"src/{n // 1000}/{n // 50 % 20}/{n}.py": f"number = {n}\n" * 20 for n in range(FILES)}
            fast_import(team, draft, [("main", None, files)])
            os.rename(draft, cached)
        team.git("fetch", "--quiet", str(cached), "main")
        team.git("reset", "--quiet", "--hard", "FETCH_HEAD")
        yield team


def said(team, *words, **options):
    run = team.shell(*words, "--json", **options)
    assert run.code == 0, run
    return run.json


def fresh_worktree(team, run):
    began = time.perf_counter()
    team.git("worktree", "add", "--quiet", "--detach", str(team.folder / f"fresh-{run}"))
    took = time.perf_counter() - began
    team.git("worktree", "remove", "--force", f"fresh-{run}")
    return took


def overlaps(scratch):
    """Each worktree has a commit, a changed file and a new one. Two of them conflict."""
    with large(scratch) as team:
        folders = [team.worktree(f"work-{number}") for number in range(SEATS)]
        for number, folder in enumerate(folders):
            team.member(folder.name, folder).claim(team.lead.add())
            team.commit(f"src/1/0/{1000 + number}.py", "committed\n", cwd=folder)
            (folder / f"src/0/0/{max(1, number)}.py").write_text(f"changed in {number}\n")
            (folder / f"new-{number}.py").write_text("new\n")

        def ours(_):
            assert [each["cards"] for each in said(team, "overlaps", id="lead")["overlaps"]] == [["1", "2"]]

        times = interleaved({"ours": ours, "git": lambda _: [team.git("status", cwd=each) for each in folders]}, 7)
    heading(f"{SEATS} changed worktrees of {FILES:,} files", *COLUMNS)
    ratio = times["ours"].median / times["git"].median
    row("`team overlaps`", times["ours"], "`git status` in each", times["git"], *at_most(ratio, 1.5))


def review(scratch):
    with large(scratch) as team:
        author = team.member("author", folder := team.worktree("work"))

        def ours(run):
            team.git("switch", "--quiet", "--create", f"card-{run}", "main", cwd=folder)
            author.claim(card := team.lead.add())
            author.contract(card, **CONTRACT)
            team.lead.approve(card, rev=team.lead.card(card)["rev"])
            author.start(card)
            team.commit(f"src/0/0/{run}.py", "changed\n", cwd=folder)
            author.done(card)
            team.git("switch", "--quiet", "--detach", "main", cwd=folder)
            began = time.perf_counter()
            assert said(team, "review", card["id"], id="lead")["card"]["lane"] == "done"
            return time.perf_counter() - began

        times = interleaved({"ours": ours, "git": lambda run: fresh_worktree(team, run)}, 5)
    heading(f"A review after its author has moved on, with {FILES:,} files", *COLUMNS)
    ratio = times["git"].median / times["ours"].median
    row("`team review`", times["ours"], "a fresh worktree", times["git"], *at_least(ratio, 6))


def seats(scratch, runs=3):
    with large(scratch) as team:
        team.env["TMUX_TMPDIR"] = str(team.folder)
        launch, started = 'touch "$HOME/started"; exec sleep 900', team.folder / "home/started"
        declared = [{"name": f"seat-{number}", "launch": launch} for number in range(SEATS)]
        team.configure(workspace={"mode": "worktree"}, seats=declared)

        def ours(_):
            began = time.perf_counter()
            up = team.spawn([TEAM, "up", "--yes"], id="owner")
            try:
                eventually(started.exists, 600)
                took = time.perf_counter() - began
            finally:
                up.send_signal(signal.SIGINT)  # The other seats are not timed, and their worktrees take long.
                up.wait()
                for worktree in team.root.glob(".worktrees/seat-*"):
                    team.git("worktree", "remove", "--force", "--force", str(worktree))
                stopped = team.spawn([TEAM, "down"], id="owner").wait()
            assert stopped == 0
            started.unlink()
            return took

        times = interleaved({"ours": ours, "git": lambda run: fresh_worktree(team, run)}, runs)
    heading(f"{SEATS} seats, with {FILES:,} files", *COLUMNS)
    ratio = times["ours"].median / times["git"].median
    row("`team up`, to its first seat", times["ours"], "a fresh worktree", times["git"], *at_most(ratio, 1.5))


def board(folder, unlanded=0, contracts=0, with_plans=False):
    """Each unlanded card has a branch with one new file. One more card has landed, so that the base is watched."""
    team, now = Team(tempfile.mkdtemp(dir=folder)), time.time()
    start = team.git("rev-parse", "main")
    fast_import(team, team.root, [(f"cards/{id}", start, {f"{id}.py": str(id)}) for id in range(1, unlanded + 2)])
    team.git("pack-refs", "--all")
    tips = dict(
        map(
            str.split,
            team.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/heads/cards").splitlines(),
        )
    )
    usual = dict.fromkeys(("missing", "leased", "lost_leases", "contract_rev"), 0) | {"source": "board", "rev": 1}
    usual |= dict.fromkeys(("created_at", "moved_at", "written_at"), now) | {"lane": "done", "fields": {}}
    lines = [{"type": "board", "version": 2, "last_card": len(tips), "last_member": 0, "last_mail": 0}]
    lines.append({"type": "member", "id": 0, "name": "owner", "joined": 1, "called_at": now, "seen_at": now, "busy": 0})
    lines.append({"type": "identity", "id": "owner", "member": 0})
    for id, commit in tips.items():
        work = {"worktree": str(team.folder / "gone"), "branch": f"cards/{id}", "base": "main", "left": True}
        card = {"id": id, "title": f"Task {id}", "position": OWN_POSITIONS + int(id), "done_by": "lead"}
        lines.append({"type": "card", **usual, **card, "work": {**work, "start": start, "commit": commit, "at": now}})
    lines.append({"type": "end", "lines": len(lines) + 1})
    (export := team.folder / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    said(team, "import", export, id="owner")
    team.git("merge", "--quiet", "cards/1")
    assert team.lead.card("1")["landed"] and team.lead.queue()["total"] == unlanded
    for number in range(contracts):
        (team.root / f"plan-{number}.md").write_text("A plan\n")
        team.member("planner").claim(card := team.lead.add())
        team.member("planner").contract(card, **CONTRACT, plan=f"plan-{number}.md" if with_plans else "")
    return team


def calls(scratch, runs=15):
    """Cards that await approval fill the round, so plan files are also set against the same cards without them."""
    teams = {
        "none": board(scratch),
        "unlanded": board(scratch, unlanded=UNLANDED),
        "plans": board(scratch, contracts=PLANS, with_plans=True),
        "contracts": board(scratch, contracts=PLANS),
    }
    worker = {name: team.member("worker") for name, team in teams.items()}
    servers = {name: team.server("worker") for name, team in teams.items()}

    def once(name, command, how):
        def timed(run):
            team = teams[name]
            id = team.lead.add()["id"]
            card = {"card": id} if command in ("done", "show") else {}
            if command == "done":
                worker[name].claim(id)
            if how == "first after a commit to the base":
                team.commit("README", f"{command} {run}\n")
            began = time.perf_counter()
            if how == "over RPC":
                servers[name].call(command, **card)
            else:
                said(team, command, *card.values(), id="worker")
            took = time.perf_counter() - began
            if command == "next":
                worker[name].done(worker[name].pull())
            return took

        return timed

    ways = list(
        product(("next", "done", "show", "round"), ("in a shell", "first after a commit to the base", "over RPC"))
    )
    times = {way: interleaved({name: once(name, *way) for name in teams}, runs) for way in ways}
    for name, floor, title in (
        ("unlanded", "none", f"{UNLANDED:,} unlanded cards"),
        ("plans", "none", f"{PLANS} cards with plan files"),
        ("plans", "contracts", f"{PLANS} cards with plan files, against the same cards without"),
    ):
        heading(title, "Call", "With them, ms (p99)", "Without", "Ratio", "Target")
        for (command, how), each in times.items():
            row(f"`{command}`, {how}", each[name], each[floor], *at_most(each[name].median / each[floor].median, 1.25))
    for team in teams.values():
        team.close()


if __name__ == "__main__":
    for part in sys.argv[1:] or ("overlaps", "review", "seats", "calls"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](folder)
