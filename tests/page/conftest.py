import os
from pathlib import Path

import pytest

from browsing import await_live, chromium
from harness import PATIENCE
from trackers.brokered import Brokered
from trackers.fake_github import GitHub


@pytest.fixture(scope="module")
def browser():
    """No longer than a module: while Playwright runs, no other test in this process can start an event loop."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a link. A console error fails the test, unless it takes the error out of `page.errors`."""
    pages = []

    def visit(link, width=1280, theme="light"):
        page = browser.new_context(viewport={"width": width, "height": 900}, color_scheme=theme).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        pages.append(page)
        page.goto(link)
        await_live(page)
        return page

    yield visit
    errors = [error for page in pages for error in page.errors]
    for page in pages:
        page.context.close()
    assert errors == []


@pytest.fixture(scope="module")
def axe():
    tools = Path(os.environ.get("CI_TOOLS") or Path.home() / ".cache/teamrpc-ci")
    script = tools / "page/node_modules/axe-core/axe.min.js"
    return script.read_text() if script.exists() else pytest.skip("axe-core is not installed")


@pytest.fixture(params=["added", "tracker"])
def card(request, team):
    """The id of a card with the title Split."""
    if request.param == "added":
        yield team.owner.add("Split")["id"]
        return
    tracker = GitHub()
    tracker.add(1, title="Split")
    Brokered(team, tracker).once()
    yield tracker.id(1)
    tracker.close()
