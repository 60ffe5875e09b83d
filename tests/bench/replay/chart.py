"""The result as an SVG. Its colours read on white and on black alike, since a page's theme cannot reach an image."""

from xml.sax.saxutils import escape

_WIDTH, _LEFT, _LONGEST_BAR, _TOP, _ROW, _BAR = 820, 190, 320, 84, 40, 24
_COLUMNS = {"checks": 636, "red": 686, "blamed": 752, "lost": 804}
_INK, _BOUND, _LOST = "#767d86", "#8b949e", "#e0782f"


def _text(x, y, words, anchor="start", style=""):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" {style}>{escape(str(words))}</text>'


def _bar(x, y, width, style):
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{_BAR}" {style}/>'


def svg(title, results, bound):
    scale = _LONGEST_BAR / max(each.minutes for each in results.values())
    edge, bottom, bold = _LEFT + bound * scale, _TOP + _ROW * len(results), 'font-weight="600"'
    parts = [
        _text(8, 24, title, style=f'font-size="17" {bold}'),
        _text(edge - 6, _TOP - 12, f"lower bound, {bound:.0f} minutes", "end"),
        _text(edge + 6, _TOP - 12, "time lost", style=f'fill="{_LOST}" {bold}'),
        _text(_COLUMNS["blamed"], _TOP - 28, "wrongly", "end"),
        *(_text(x, _TOP - 12, name, "end") for name, x in _COLUMNS.items()),
    ]
    for top, (name, each) in zip(range(_TOP, bottom, _ROW), results.items(), strict=True):
        line, lost = top + 17, each.minutes - bound
        counts = each.agents_checks + each.queues_checks, *map(len, (each.red, each.wrongly_blamed, each.lost))
        parts += [
            _text(_LEFT - 10, line, name, "end", bold),
            _bar(_LEFT, top, bound * scale, f'fill="{_BOUND}" fill-opacity="0.35"'),
            _bar(edge, top, lost * scale, f'fill="{_LOST}"'),
            _text(edge + lost * scale + 8, line, f"+{lost:.0f} min", style=bold),
            *(_text(x, line, count, "end") for x, count in zip(_COLUMNS.values(), counts, strict=True)),
        ]
    parts += [
        f'<path d="M{edge:.1f} {_TOP - 26}V{bottom - 8}" stroke="{_INK}" stroke-dasharray="3 3"/>',
        _text(8, bottom + 18, "The same work, faults and check for each. This measures coordination, and not models."),
    ]
    size = f'width="{_WIDTH}" height="{bottom + 30}" viewBox="0 0 {_WIDTH} {bottom + 30}"'
    font = f'font-family="system-ui, sans-serif" font-size="13" fill="{_INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font} role="img"><title>{escape(title)}</title>'
    return "\n".join([opening, *parts, "</svg>\n"])
