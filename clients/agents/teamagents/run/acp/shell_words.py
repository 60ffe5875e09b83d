"""The words of a plain shell command: one program and its arguments, which no shell would read in any other way."""

import re

# Stricter than any shell. A wildcard may not begin a word, since a file's name can look like an option.
_PIECE = r"""'[^']*'|"(?:[^"\\$`]|\\.)*"|\\[^\n]|\{[^\s'"\\;&|<>()$`{},.]*\}|[^ \t\n'"\\;&|<>()$`{}]"""
_WORD = re.compile(rf"[ \t]*+(?![#~*?[]|-[^ \t'\"]*[*?[])((?:{_PIECE})++)(?![^ \t])", re.S)
_SHELL = r"(/usr/local|/opt/homebrew|/usr)?(/bin/)?(ba|da|z)?sh"


def split(command: str) -> list[str] | None:
    """None if the command has an operator, a substitution or a comment."""
    command, position, words = command.strip(" \t\n"), 0, []
    while position < len(command):
        if not (word := _WORD.match(command, position)):
            return None
        words.append("".join(map(_unquoted, re.findall(_PIECE, word[1], re.S))))
        position = word.end()
    return words


def _unquoted(piece: str) -> str:
    if piece[0] == '"':
        return re.sub(r'\\(?:([$`"\\])|\n)', lambda escape: escape[1] or "", piece[1:-1])
    return piece[1:-1] if piece[0] == "'" else piece.removeprefix("\\")


def unwrapped(command: str) -> str:
    """The command without the `bash -lc '…'` that an agent may have put around it."""
    match split(command):
        case [shell, "-c" | "-lc", inner] if re.fullmatch(_SHELL, shell):
            return inner.strip()
    return command.strip()
