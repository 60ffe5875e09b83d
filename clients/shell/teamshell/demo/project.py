"""The demo's project, its plan, and the change that each card needs."""

from collections.abc import Mapping
from typing import NamedTuple

_PLAN = """\
- [ ] Prices
  - [ ] Add VAT
  - [ ] Add discounts
- [ ] Rename total to subtotal
- [ ] Print receipts
- [ ] Export to CSV (depends on Prices)
- [ ] Take payments
"""
_CHECK = """\
import glob, runpy, sys

for test in sorted(glob.glob("test_*.py")):
    try:
        runpy.run_path(test)
    except Exception as error:
        sys.exit(f"{test}: {error}")
"""


def _test(module: str, call: str, expected: object) -> dict[str, str]:
    return {f"test_{module}.py": f"import {module}\n\nassert {module}.{call} == {expected!r}\n"}


FILES = {
    "README.md": "# Beacon, a till\n\n- Adds up a basket\n",
    "basket.py": "def total(prices):\n    return sum(prices)\n",
    **_test("basket", "total([2, 3])", 5),
    "check.py": _CHECK,
    "plan.md": _PLAN,
}
OLD_NAME, NEW_NAME = "total", "subtotal"


class Change(NamedTuple):
    files: Mapping[str, str] = {}
    """New files."""
    readme: str = ""
    """A line for the README's end, where two such lines conflict."""
    renames: bool = False
    crashes: bool = False
    """After the first file, unless that was there already."""
    question: str = ""
    clashes_with: str = ""
    """The title of another card. Both must begin before either lands, or there would be no clash to show."""


CHANGES = {
    "Add VAT": Change(
        {"vat.py": "def gross(net):\n    return net * 120 // 100\n", **_test("vat", "gross(50)", 60)},
        readme="- Adds VAT\n",
        clashes_with="Add discounts",
    ),
    "Add discounts": Change(
        {"sale.py": "def half(price):\n    return price // 2\n", **_test("sale", "half(50)", 25)},
        readme="- Gives discounts\n",
        clashes_with="Add VAT",
    ),
    # Each of these two passes the tests alone, and they merge cleanly. Together they fail.
    "Rename total to subtotal": Change(renames=True, clashes_with="Print receipts"),
    "Print receipts": Change(
        {
            "receipt.py": "import basket\n\n\ndef text(prices):\n    return f'To pay: {basket.total(prices)}'\n",
            **_test("receipt", "text([2, 3])", "To pay: 5"),
        },
        clashes_with="Rename total to subtotal",
    ),
    "Export to CSV": Change(
        {
            "export.py": "import vat\n\n\ndef row(net):\n    return f'{net},{vat.gross(net)}'\n",
            **_test("export", "row(50)", "50,60"),
        },
        crashes=True,
    ),
    "Take payments": Change(question="Which bank?"),
}
