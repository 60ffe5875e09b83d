"""The prompt with which `team up` starts a seat, since no host begins a turn by itself."""

import re
from collections.abc import Iterator

TEXT = "You are on a team. Begin work as your briefing says; if you have none, run `team me`."
_NEVER = "(?!)"


def is_in(words: list[str], prompts: str = _NEVER, switches: str = _NEVER, lists: str = _NEVER) -> bool:
    """Whether a launch has a prompt of its own, or a subcommand. `words` are its words from the program's name on.

    The patterns are of the host's options: those that give a prompt, those that take no value, and those that take
    many. Any other is taken to have one value.
    """
    option = ""
    for word in _arguments(words):
        if word == "<" or re.fullmatch(prompts, word.partition("=")[0]):
            return True
        if word.startswith("-"):
            option = "" if "=" in word or word == "--" or re.fullmatch(switches, word) else word
        elif not option:
            return True
        elif not re.fullmatch(lists, option):
            option = ""
    return False


def _arguments(words: list[str]) -> Iterator[str]:
    """The words up to the end of the program's command, or to its first redirection of output."""
    for word, following in zip(words[1:], [*words[2:], ""], strict=False):
        if re.fullmatch(r"[;&|>)]+", word) or (word.isdecimal() and following.startswith(">")):
            return
        yield word
