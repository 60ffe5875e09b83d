"""The packaged extension in code-server, under Chromium."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import CONTRACT, PROJECT, eventually, program

PACKAGE = PROJECT / "clients/vscode/teamrpc.vsix"
PATIENCE_MS = 120_000
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "editor.autoClosingBrackets": "never",
    "editor.quickSuggestions": {"other": False},
    "editor.autoIndent": "none",
    "[yaml]": {"editor.autoIndent": "none"},
}


@pytest.fixture
def page(team, tasks):
    if not PACKAGE.exists():
        pytest.skip("the extension is not built: npm run package, in clients/vscode")
    data, log = team.folder / "code", team.folder / "code.log"
    (data / "User").mkdir(parents=True)
    (data / "User/settings.json").write_text(json.dumps(SETTINGS))
    # A repository must not be able to choose what the extension runs.
    (team.root / ".vscode").mkdir()
    (team.root / ".vscode/settings.json").write_text(json.dumps({"teamrpc.server": "false"}))
    # VS Code takes its PATH from a login shell.
    (team.folder / "home/.profile").write_text(f"PATH={shlex.quote(team.env['PATH'])}\n")
    command = [program("code-server"), "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    offline = {"EXTENSIONS_GALLERY": "{}"}
    subprocess.run([*command, "--install-extension", PACKAGE], env=team.env | offline, check=True, capture_output=True)
    quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"]
    with log.open("w") as output:
        listening = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--session-socket", "../code.socket"]
        server = team.spawn([*command, *listening, *quiet], env=offline, stdout=output, stderr=output, process_group=0)
    try:
        address = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), patience=120)[0]
        with sync_playwright() as playwright:
            only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=only_loopback, env=team.env)
            page = browser.new_page(viewport={"width": 1300, "height": 800})
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{address}/?folder={team.root}")
            yield page
            page.screenshot(path=team.folder / "last.png")
            browser.close()
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def sees(locator):
    expect(locator.first).to_be_visible(timeout=PATIENCE_MS)
    return locator.first


def row(page, words):
    return sees(page.get_by_role("treeitem").filter(has_text=words))


def pick(page, *choices):
    for words in choices:
        sees(page.locator(".quick-input-list").get_by_text(words)).click()


def palette(page, command):
    page.keyboard.press("F1")
    page.locator(".quick-input-box input").fill(f">Team: {command}")
    pick(page, command)


def notice_button(page, words, button):
    """A toast goes after a few seconds, so this looks in the list of notices."""
    if not page.locator(".notifications-center.visible").count():
        page.locator("[id='status.notifications']").click()
    notice = sees(page.locator(".notifications-center .notification-list-item").filter(has_text=words))
    notice.get_by_role("button", name=button, exact=True).click()


@pytest.mark.timeout(900)
def test_the_extension_from_a_typo_to_a_signature(team, page):
    peer = team.member("api-core")
    status = sees(page.locator(".statusbar-item").filter(has_text="1 needs you"))
    row(page, ".agents").click()
    row(page, "tasks.yaml").dblclick()
    sees(page.locator(".codelens-decoration").filter(has_text="waits on #1"))

    peer.hold([".agents/tasks.yaml"])
    badge = sees(page.locator(".explorer-item[aria-label*='api-core holds .agents/tasks.yaml']"))
    sees(page.locator(".squiggly-warning"))
    page.locator(".view-lines").first.click()
    page.keyboard.press("Control+End")
    line = "- {id: 3, title: é漢😀, priorty: 1}"
    page.keyboard.insert_text(line)
    page.keyboard.press("Control+Shift+M")
    row(page, "api-core holds this file")
    column = len(line.partition("priorty")[0].encode("utf-16-le")) // 2 + 1
    expect(row(page, "did you mean priority?")).to_contain_text(f"[Ln 6, Col {column}]")
    peer.unhold()
    expect(badge).to_have_count(0, timeout=PATIENCE_MS)

    status.click()
    unheld = row(page, "nobody holds it")
    unheld.hover()
    unheld.get_by_role("button", name="Assign a Card").click()
    pick(page, "api-core")
    eventually(lambda: team.owner.card(1)["holder"] == "api-core")
    row(page, "PLAN")

    peer.ask("owner", question="Which [currency](command:workbench.action.quit)?")
    row(page, "YOUR MAIL")
    notice_button(page, "Which [currency] (command:", "Answer")
    sees(page.locator(".quick-input-title").filter(has_text="team answer"))
    page.locator(".quick-input-box input").fill("Euros")
    page.keyboard.press("Enter")
    eventually(lambda: [mail for mail in peer.mail() if mail["text"] == "Euros"])

    peer.contract(1, **CONTRACT)
    notice_button(page, "has a contract to approve", "Approve")
    dialog = sees(page.locator(".monaco-dialog-box").filter(has_text="verify: true"))
    dialog.get_by_role("button", name="Approve").click()
    eventually(lambda: team.owner.card(1)["approval"] and not team.owner.mail())

    peer.start(1)
    peer.done(1)
    row(page, "awaits review").click()
    sees(page.locator(".view-line").filter(has_text="Three"))
    palette(page, "Run Any Action")
    sees(page.locator(".quick-input-list").get_by_text("Renew your lease"))
    page.locator(".quick-input-box input").fill("add")
    pick(page, "Add a card to backlog")
    sees(page.locator(".quick-input-message").filter(has_text="title"))
    page.locator(".quick-input-box input").fill("From the palette")
    page.keyboard.press("Enter")
    pick(page, "an id of your own")
    sees(page.locator(".quick-input-message").filter(has_text="id:"))
    page.locator(".quick-input-box input").fill("mine")
    page.keyboard.press("Enter")
    pick(page, re.compile("^Run$"))
    row(page, "#mine From the palette")

    palette(page, "Review Finished Work")
    pick(page, "#1 Split")
    eventually(lambda: team.owner.card(1)["lane"] == "done", patience=120)
    assert team.owner.card(1)["review"]["exit"] == 0

    peer.claim("mine")
    palette(page, "Claim")
    pick(page, "#mine From")
    notice_button(page, "#mine is held by api-core", "Reclaim")
    eventually(lambda: team.owner.card("mine")["holder"] is None)
