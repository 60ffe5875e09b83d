"""Templates, and the filters through which the board's values reach them."""

import shlex
import time
import zlib
from collections.abc import Mapping
from functools import lru_cache
from secrets import token_hex
from typing import get_args
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teampage import forms, remedies
from teampage.diff import code_html
from teampage.tabs import TABS
from teamrpc.protocol import card_fields, limits, text, times
from teamrpc.protocol.vocabulary import LANES, BlockKind

STATIC = f"/static/{token_hex(4)}"
"""Where scripts and styles are. Each run has an address of its own, so a browser may keep them without asking again."""
_HUES = 8


def _as_text(value: object) -> object:
    """Show as escapes the characters that would hide or reorder text. Autoescape deals only with markup."""
    if type(value) is str and not value.isprintable():
        return "\n".join(text.lines(value))
    return "" if value is None else value


def _age(at: str, now: str) -> Markup:
    """How long before or after `now`. It never shows seconds, so that an idle page seldom changes."""
    moment = times.moment(at)
    length = abs(times.moment(now) - moment)
    clock = time.strftime("%a %d %b, %H:%M", time.localtime(moment))
    return Markup(f'<time title="{clock}">{times.span(length) if length >= 60 else "now"}</time>')


def _elapsed(since: str, now: str) -> str:
    minutes, seconds = divmod(max(0, int(times.moment(now) - times.moment(since))), 60)
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"


def _monogram(name: str | None) -> Markup:
    """A member's initials, in a colour that depends on its name."""
    words = (name or "").replace("_", " ").replace(".", " ").replace("-", " ").split() or ["·"]
    letters = words[0][0] + words[-1][0] if len(words) > 1 else words[0][:2]
    hue = zlib.crc32(name.encode()) % _HUES if name else "none"
    return Markup('<span class="monogram hue-{}" aria-hidden="true">{}</span>').format(hue, letters.upper())


def _query(fields: Mapping[str, object]) -> str:
    return urlencode({name: value for name, value in fields.items() if value}, doseq=True)


_templates = Environment(
    loader=PackageLoader("teampage"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "age": _age,
    "elapsed": _elapsed,
    "file_name": code_html.name,
    "monogram": lru_cache(maxsize=1024)(_monogram),
    "number": "{:,}".format,
    "counted": text.counted,
    "query": _query,
    "choices": remedies.choices,
    "choices_of_row": remedies.of_row,
    "shell_word": shlex.quote,
    "warnings": remedies.warnings,
}
_templates.globals |= {
    "FORMS": forms.FORMS,
    "NOT_PARAMS": forms.NOT_PARAMS,
    "STATIC": STATIC,
    "TABS": TABS,
    "TABS_IN_BAR": {name: tab for name, tab in TABS.items() if tab.shortcut},
    "LONGEST_IN_ROUND": limits.LONGEST_IN_ROUND,
    "LANES": LANES,
    "BLOCK_KINDS": get_args(BlockKind),
    "CARD_FIELDS": tuple(card_fields.Shown.__annotations__),
}


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)
