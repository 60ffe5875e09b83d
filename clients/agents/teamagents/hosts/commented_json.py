"""JSON with comments, which hosts accept in their settings."""

import json
import re

from teamrpc.protocol.refusal import Refusal

# A string is matched only so that what looks like a comment inside it is stepped over.
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def read(path: str) -> dict[str, object]:
    """The file's settings; none if it is missing or empty."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            values = json.loads(without_comments(file.read()).strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refusal("setup.file", f"{path} cannot be read ({error})", "mend the file") from None
    return values if isinstance(values, dict) else {}
