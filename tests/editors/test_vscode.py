"""The packaged extension in code-server, under Chromium."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from browsing import chromium
from harness import CONTRACT, PROJECT, SERVER, eventually, program

PACKAGE = PROJECT / "clients/vscode/teamrpc.vsix"
PATIENCE_MS = 120_000
DOUBLE_CLICK_MS = 700
"""The extension takes a click that comes sooner after another for the second half of a double click."""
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


def server_runs(team, program):
    """What the extension starts from now on. Its process id is written to the file `pid`."""
    folder = shlex.quote(str(team.folder))
    (team.folder / "bin/teamrpc").write_text(f'#!/bin/sh\necho $$ >{folder}/pid\nexec {shlex.quote(program)} "$@"\n')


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
    (team.folder / "home/.profile").write_text(f"PATH={shlex.quote(f'{team.folder}/bin:' + team.env['PATH'])}\n")
    (team.folder / "bin").mkdir()
    (team.folder / "bin/teamrpc").touch(0o755)
    server_runs(team, SERVER)
    command = [program("code-server"), "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    offline = {"EXTENSIONS_GALLERY": "{}"}
    subprocess.run([*command, "--install-extension", PACKAGE], env=team.env | offline, check=True, capture_output=True)
    quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"]
    with log.open("w") as output:
        listening = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--session-socket", "../code.socket"]
        server = team.spawn([*command, *listening, *quiet], env=offline, stdout=output, stderr=output, process_group=0)
    try:
        address = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), patience=120)[0]
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1300, "height": 800})
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{address}/?folder={team.root}")
            yield page
            page.screenshot(path=team.folder / "last.png")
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


def notice(page, words):
    """A toast goes after a few seconds, so this looks in the list of notices."""
    if not page.locator(".notifications-center.visible").count():
        page.locator("[id='status.notifications']").click()
    return sees(page.locator(".notifications-center .notification-list-item").filter(has_text=words))


def notice_button(page, words, name):
    page.wait_for_timeout(DOUBLE_CLICK_MS)
    notice(page, words).get_by_role("button", name=name, exact=True).click()


def button(page, words, name):
    found = row(page, words)
    page.wait_for_timeout(DOUBLE_CLICK_MS)
    found.hover()
    return found.get_by_role("button", name=name)


def enter(page, text):
    page.locator(".quick-input-box input").fill(text)
    page.keyboard.press("Enter")


def prompt(page, words):
    sees(page.locator(".quick-input-message").filter(has_text=words))
    return page.locator(".quick-input-box input")


@pytest.mark.timeout(900)
def test_the_extension(team, page, request):
    """One test, since starting VS Code takes longer than all of its parts."""
    peer = team.member("api-core")
    from_a_typo_to_a_signature(team, page, peer)
    stale_actions_are_refused(team, page, peer)
    double_click_is_one_action(team, page, peer)
    changes_are_read_rejected_and_landed(team, page, request.getfixturevalue("submitted"))
    trouble_shows(team, page)


def from_a_typo_to_a_signature(team, page, peer):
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
    asked = peer.ask("owner", question="Is the first row mine?")["mail"]
    assert asked["id"] == 1, "card 1 and question 1 are both in NEEDS YOU"
    row(page, "api-core asks")
    expect(page.get_by_role("treeitem").filter(has_text="nobody holds it")).to_have_count(1)
    team.owner.answer(1, text="No")
    expect(page.get_by_role("treeitem").filter(has_text="first row")).to_have_count(0, timeout=PATIENCE_MS)
    button(page, "nobody holds it", "Assign a Card").click()
    pick(page, "api-core")
    eventually(lambda: team.owner.card(1)["holder"] == "api-core")
    row(page, "PLAN")

    long = 'Is <this> "right"? ' * 36 + "The end."
    peer.ask("owner", question=f"Which [currency](command:workbench.action.quit)? {long}")
    row(page, "YOUR MAIL")
    notice_button(page, "Which [currency] (command:", "Answer")
    sees(page.locator(".quick-input-title").filter(has_text="team answer"))
    sees(page.locator(".quick-input-message").filter(has_text=long))
    enter(page, "Euros")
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
    enter(page, "From the palette")
    pick(page, "an id of your own")
    sees(page.locator(".quick-input-message").filter(has_text="id:"))
    enter(page, "mine")
    pick(page, re.compile("^Run$"))
    row(page, "#mine From the palette")

    palette(page, "Review Finished Work")
    pick(page, "#1 Split")
    eventually(lambda: team.owner.card(1)["lane"] == "done", patience=120)
    assert team.owner.card(1)["review"]["exit"] == 0


def stale_actions_are_refused(team, page, peer):
    peer.claim("mine")
    peer.block("mine", kind="decision", note="Which currency?")
    row(page, "blocked (decision)").click(button="right")
    menu = sees(page.get_by_role("menu"))
    sees(menu.get_by_role("menuitem", name="Unblock a Card"))
    expect(menu.get_by_role("menuitem", name=re.compile("Approve|Assign|Finish"))).to_have_count(0)
    page.keyboard.press("Escape")
    row(page, "blocked (decision)").click()
    sees(page.locator(".view-line").filter(has_text="currency?"))

    button(page, "blocked (decision)", "Unblock").click()
    prompt(page, "It is blocked on: Which currency?")
    peer.unblock("mine")
    peer.block("mine", kind="decision", note="Which rounding?")
    sees(page.locator(".view-line").filter(has_text="rounding?"))
    enter(page, "Euros")
    notice(page, re.compile(r'it is blocked on "Which rounding\?".*Your text is kept'))
    button(page, "blocked (decision)", "Unblock").click()
    expect(prompt(page, "Which rounding?")).to_have_value("Euros")
    enter(page, "Half up")
    eventually(lambda: team.owner.card("mine")["lane"] == "plan")

    palette(page, "Edit a Card")
    pick(page, "#mine From", re.compile("^priority$"))
    prompt(page, "priority")
    enter(page, "low")
    peer.edit("mine", priority="high")
    pick(page, re.compile("^Run$"))
    notice(page, 'its priority is now "high"')
    assert team.owner.card("mine")["priority"] == "high"


def double_click_is_one_action(team, page, peer):
    leaver = team.member("leaver")
    for id in ("first", "second"):
        leaver.claim(team.owner.add(id=id))
    leaver.leave()
    row(page, re.compile("#second.*is gone"))
    button(page, re.compile("#first.*is gone"), "Reclaim").dblclick()
    row(page, re.compile("#first.*nobody holds it"))

    peer.hold(["README"])
    button(page, re.compile("#mine From the palette ?api-core"), "Reclaim").click()
    notice(page, "api-core still holds README")
    notice_button(page, "still holds README", "Let Go of Them")
    dialog = sees(page.locator(".monaco-dialog-box").filter(has_text="api-core holds README"))
    dialog.get_by_role("button", name="Cancel").click()
    assert [team.owner.card(id)["holder"] for id in ("first", "second", "mine")] == [None, "leaver", None]
    expect(page.locator(".notification-list-item").filter(has_text="#first has changed")).to_have_count(0)
    assert team.owner.holds()["paths"]


def changes_are_read_rejected_and_landed(team, page, seat):
    page.keyboard.press("F1")
    enter(page, ">Notifications: Clear All Notifications")
    button(page, "done, and not yet in main", "Show a Card's Changes").click()
    sees(page.locator(".view-line").filter(has_text=re.compile(r"logo.png\s+new\sfile;\sbinary")))
    sees(page.locator(".view-line").filter(has_text=re.compile(r"first\snew"))).click()
    for key in ("Home", "Shift+ArrowDown", "Shift+End"):
        page.keyboard.press(key)
    palette(page, "Reject, Quoting")
    prompt(page, "reason")
    enter(page, "Too wordy")
    eventually(lambda: team.owner.card("work")["lane"] == "execute")
    assert "Too wordy\n\nREADME:2-3\n> first new line\n> second new line" in seat.member.mail()[-1]["text"]
    assert not (team.folder / "ran").exists()

    seat.member.next()
    seat.commit("README", "shorter\n")
    seat.member.done("work")
    palette(page, "Reject, Quoting")
    prompt(page, "reason")
    enter(page, "Still too wordy")
    notice(page, "new work was submitted")
    team.owner.check(state="red-base", base="main", commit="0" * 40, text="FAILED test_totals\nsecond line")
    row(page, "main is red at 000").click()
    sees(page.locator(".view-line").filter(has_text=re.compile(r"^second\sline")))
    button(page, "main is red at 000", "Run in the Terminal").click()
    eventually(lambda: team.owner.card("work")["landed"], patience=120)
    expect(page.get_by_role("treeitem").filter(has_text="NOT LANDED")).to_have_count(0, timeout=PATIENCE_MS)


def trouble_shows(team, page):
    for _ in range(2):
        palette(page, "Restart the Server")
    team.write_tasks("- {id: 7, titel: C}\n")
    team.owner.add("After two restarts")
    row(page, "After two restarts")
    row(page, "did you mean title?")
    team.member("api-core").ask("owner", question="Which one?\n" + "A long line. " * 60 + "Finis.")
    button(page, "api-core asks", "Answer").click()
    prompt(page, "shown below")
    sees(page.locator(".view-line").filter(has_text="Finis."))
    enter(page, "That one")
    eventually(lambda: team.member("api-core").mail()[-1]["text"] == "That one")

    server_runs(team, "false")
    os.kill(int((team.folder / "pid").read_text()), signal.SIGKILL)
    row(page, "the server has stopped")
    expect(page.get_by_role("treeitem").filter(has_text="AGENTS")).to_have_count(0)
    notice(page, "will not be restarted")  # The language client has used up its own tries.
    server_runs(team, SERVER)
    row(page, "the server has stopped").click()
    row(page, "AGENTS")

    page.keyboard.press("F1")
    enter(page, ">Preferences: Open User Settings")
    sees(page.locator(".settings-editor .suggest-input-container")).click()
    page.keyboard.insert_text("teamrpc.")
    page.get_by_role("textbox", name="teamrpc.member").fill("ki")
    sees(page.locator(".notification-list-item").filter(has_text="needs a restart"))
    assert "ki" not in [member["name"] for member in team.owner.members()["members"]]
