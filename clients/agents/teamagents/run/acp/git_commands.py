"""Which git commands are plain: they read, or commit in the worktree, and no option makes them do more."""

import re

_READING = """
    status diff log show blame grep shortlog describe ls-files ls-tree cat-file rev-parse rev-list merge-base
    check-ignore
"""
NAMED = "status, diff, log, show, add, rm, mv, commit, merge"
"""Those that an agent is told of."""
_COMMITTING = ("add", "commit", "merge")
_EDITING = ("rm", "mv")
"""Some agents have no other way to delete or rename a file."""
_LISTING_BRANCHES = {"--show-current", "--list", "--all", "-a", "-r", "-v", "-vv"}

# Options that run a program, write elsewhere or look outside the repository.
_LONG = """
    output ext-diff textconv filters no-index open-files-in-pager show-signature verify-signatures gpg-sign strategy
    edit reedit-message interactive pathspec-from-file help
"""
_SHORT = {"add": "eip", "commit": "Scep", "merge": "Sse", "grep": "O"}
_WHOLE_NAMES = ("text", "filter")  # harmless options that begin like one of those


def fault(words: list[str]) -> str | None:
    """Why `git WORDS` is not plain, or None."""
    name, *arguments = words or [""]
    if name == "branch" and _LISTING_BRANCHES.issuperset(arguments):
        return None
    if name not in (*_READING.split(), *_COMMITTING, *_EDITING):
        return f"git {name} is not plain git ({NAMED})"
    for word in arguments:
        long = word.partition("=")[0][2:] if word.startswith("--") else ""
        letters = re.match("-([a-zA-Z]*)", word)
        # Git takes any start of an option's name for the name. In `-mtext`, what follows the m is the message.
        if (long and long not in _WHOLE_NAMES and any(each.startswith(long) for each in _LONG.split())) or (
            letters and set(letters[1].partition("m")[0]) & set(_SHORT.get(name, ""))
        ):
            return f"the option {word} can run a program or reach outside the worktree"
    return None


def edited_paths(words: list[str]) -> list[str]:
    """What `git rm` or `git mv` would change. A pattern may stand for any file."""
    if words[0] not in _EDITING:
        return []
    end = words.index("--") if "--" in words else len(words)
    named = [word for word in words[1:end] if not word.startswith("-")] + words[end + 1 :]
    return ["." if re.search(r"^:|[*?[\\]", word) else word for word in named]
