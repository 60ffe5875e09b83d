"""A plan whose changes and blockers are those of a repository's last commits. Its times and faults are still drawn."""

import random
import subprocess
from pathlib import PurePath

from bench.replay import plan, weave


def _git(repository, *arguments):
    return subprocess.run(["git", "-C", repository, *arguments], stdout=subprocess.PIPE, check=True).stdout


def _files(repository, commit):
    """The blob of each plain file, but for those such as .gitignore, which would change what git does with the rest."""
    entries = (each.decode().split("\t", 1) for each in _git(repository, "ls-tree", "-rz", commit).split(b"\0")[:-1])
    return {
        f"project/{path}": about.split()[2]
        for about, path in entries
        if about.startswith("100") and not PurePath(path).name.startswith(".git")
    }


def read(repository, size, seed):
    def content(blob):
        return blob and _git(repository, "cat-file", "blob", blob)

    first, *commits = _git(repository, "rev-list", "--first-parent", "--reverse", f"-{size + 1}", "HEAD").split()
    dice, cards, before = random.Random(seed), [], _files(repository, first)
    weaves = {path: [[text, None, None] for text in weave.split(content(blob))] for path, blob in before.items()}
    for number, commit in enumerate(commits, 1):
        id, after = f"c{number}", _files(repository, commit)
        files = sorted(path for path in before | after if before.get(path) != after.get(path))
        needed = [weave.extend(weaves.setdefault(path, []), id, content(after.get(path))) for path in files]
        cards.append(plan.card(id, sorted(set().union(*needed)), files, dice))
        before = after
    return plan.Plan(cards, weaves, seed)
