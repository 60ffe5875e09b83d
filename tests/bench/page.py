"""From a change to the screen, on a small board and on one with 50 members and 10,000 cards."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from browsing import Board, await_live, chromium
from harness import Team

TARGET = 100
CHANGES = 15
VIEWS = {"Team tab": "/", "Board tab": "/board", "Board filtered": "/board?text=e"}

# Resolves once the frame that holds the text has been drawn.
WATCH = """(text) => {
    window.painted = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector("#page").textContent.includes(text)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, {childList: true, characterData: true, subtree: true});
    });
}"""


def measure(browser, members, cards):
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        try:
            team.use_tasks([{"id": f"t{number}", "title": f"Task number {number}"} for number in range(cards)])
            for number in range(members):
                member = team.member(f"member-{number}")
                member.pull()
                member.send(to="owner", text="A line of news about how the work stands")
            board, page = Board(team), browser.new_page(viewport={"width": 1280, "height": 900})
            page.goto(board.link)
            for index, (name, path) in enumerate(VIEWS.items()):
                page.goto(f"{board.origin}{path}")
                await_live(page)
                times = []
                for number in range(CHANGES):
                    title = f"Change {number} of {name}."
                    page.evaluate(WATCH, title)
                    time.sleep(0.2)
                    began = time.time()
                    member.add(title, priority=1000 - number - 100 * index)
                    times.append(page.evaluate("window.painted") - 1000 * began)
                print(
                    f"{name:<14} {members:>2} members, {cards:>6,} cards: "
                    f"median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms (target {TARGET} ms)"
                )
            page.close()
        finally:
            team.close()


if __name__ == "__main__":
    with chromium() as browser:
        measure(browser, members=5, cards=20)
        measure(browser, members=50, cards=10_000)
