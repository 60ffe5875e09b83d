"""Syntax colour, from Pygments.

It runs in a process of its own: a lexer can take minutes over an odd file, and even in a thread would stall the page.
"""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence

_MOST_CPU = 3
"""Seconds."""
_CLASSES = {
    "Comment": "comment",
    "Comment.Preproc": "keyword",
    "Literal.String.Doc": "comment",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Keyword": "keyword",
    "Keyword.Constant": "number",
    "Operator.Word": "keyword",
    "Name.Attribute": "builtin",
    "Name.Builtin": "builtin",
    "Name.Class": "name",
    "Name.Decorator": "name",
    "Name.Function": "name",
    "Name.Tag": "name",
    "Generic.Heading": "name",
    "Generic.Subheading": "name",
}

Spans = list[tuple[int, str]]
"""A line's colours, as lengths with their classes. They hold no text, so no lexer can change what is shown."""


def colours(files: Sequence[tuple[str, str, int]]) -> list[list[Spans]]:
    """For each name, text and line number, the spans of the lines down to there; or none, if it takes too long."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(command, input=json.dumps(files), text=True, capture_output=True, check=True)
    except subprocess.CalledProcessError:
        return [[] for _ in files]
    found: list[list[Spans]] = json.loads(done.stdout)
    return found


def _lex(name: str, text: str, last_line: int) -> list[Spans]:
    from pygments.lexers import find_lexer_class_for_filename

    if not (last_line and (lexer := find_lexer_class_for_filename(name))):
        return []
    lines: list[Spans] = [[]]
    for _, token, value in lexer().get_tokens_unprocessed(text + "\n"):
        if len(lines) > last_line:
            break
        kinds = (".".join(token[:length]) for length in range(len(token), 0, -1))
        colour = next((_CLASSES[kind] for kind in kinds if kind in _CLASSES), "")
        for number, part in enumerate(value.split("\n")):
            if number:
                lines.append([])
            length = lines[-1].pop()[0] if lines[-1] and lines[-1][-1][1] == colour else 0
            lines[-1].append((length + len(part), colour))
    return lines


if __name__ == "__main__":
    signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_CPU)  # Its signal ends the process.
    print(json.dumps([_lex(*file) for file in json.load(sys.stdin)]))
