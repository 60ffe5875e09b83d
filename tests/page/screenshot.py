"""Makes the pictures of docs/page.md from `team demo --board`. Run it as `python tests/page/screenshot.py`."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from browsing import Board, await_live, chromium
from harness import PROJECT, Team

VIEWS = {"board": "/", "review": "/review?of=6", "plan": "/plan", "night": "/night?since=12h"}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        team = Team(folder)
        board = Board(team, command=("demo", "--board"))
        try:
            page = browser.new_page(viewport={"width": 1360, "height": 1000}, device_scale_factor=1.5)
            page.goto(board.link)
            for name, address in VIEWS.items():
                page.goto(board.origin + address)
                await_live(page)
                page.screenshot(path=PROJECT / f"docs/{name}.png")
        finally:
            board.stop()
            team.close()
