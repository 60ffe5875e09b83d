"""Templates, and the filters through which the board's values reach them."""

import time
import zlib
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teampage import forms
from teamrpc.protocol import text, times

_HUES = 8
_moment = lru_cache(maxsize=4096)(times.moment)


def _as_text(value: Any) -> Any:
    """Autoescape keeps users' text from being markup. This shows the marks that would hide or reorder it."""
    if type(value) is str and not value.isprintable():
        return "\n".join(text.lines(value))
    return "" if value is None else value


def _age(at: str, now: str) -> Markup:
    """In whole minutes at least, so that a page on which nothing happens changes seldom."""
    moment = _moment(at)
    length = abs(_moment(now) - moment)
    clock = time.strftime("%a %d %b, %H:%M", time.localtime(moment))
    return Markup(f'<time title="{clock}">{times.span(length) if length >= 60 else "now"}</time>')


def _monogram(name: str | None) -> Markup:
    words = (name or "").replace("_", " ").replace(".", " ").replace("-", " ").split() or ["·"]
    letters = words[0][0] + words[-1][0] if len(words) > 1 else words[0][:2]
    hue = zlib.crc32(name.encode()) % _HUES if name else "none"
    return Markup('<span class="monogram hue-{}" aria-hidden="true">{}</span>').format(hue, letters.upper())


def _query(fields: dict[str, Any]) -> str:
    return urlencode({name: value for name, value in fields.items() if value})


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
    "monogram": lru_cache(maxsize=1024)(_monogram),
    "number": "{:,}".format,
    "counted": text.counted,
    "query": _query,
}
_templates.globals |= {"FORMS": forms.FORMS, "REMEDIES": forms.REMEDIES}


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)
