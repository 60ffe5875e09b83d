"""Helix in tmux, with nothing but the configuration that docs/editors.md gives."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import PROJECT, eventually, program


class Terminal:
    def __init__(self, team):
        self.team = team

    def tmux(self, *words):
        # The socket is relative, since its path must be short.
        command = [program("tmux"), "-u", "-f", "/dev/null", "-S", "tmux.socket", *map(str, words)]
        done = subprocess.run(command, cwd=self.team.folder, env=self.team.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, words):
        eventually(lambda: words in self.screen())

    def type(self, text, *keys):
        self.tmux("send-keys", "-l", "--", text)
        if keys:
            self.tmux("send-keys", *keys)


@pytest.fixture
def helix(team, tasks):
    [languages] = re.findall(r"```toml\n(.*?)```", (PROJECT / "docs/editors.md").read_text(), re.DOTALL)
    configuration = team.folder / "home/.config/helix"
    configuration.mkdir(parents=True)
    (configuration / "languages.toml").write_text(languages)
    (configuration / "config.toml").write_text("[editor.lsp]\ndisplay-inlay-hints = true\n")
    terminal = Terminal(team)
    terminal.tmux("new-session", "-d", "-x", 150, "-y", 30, "-c", team.root, program("hx"), tasks)
    yield terminal
    print(terminal.screen())  # pytest shows it if the test failed
    terminal.tmux("kill-server")


def test_helix_shows_hints_a_hold_mail_and_a_typo(team, helix):
    peer = team.member("api-core")
    peer.hold([".agents"])
    helix.shows("api-core holds .agents, and so this file")
    helix.type("l")  # Helix asks for hints only after a key
    helix.shows("backlog · waits on #1")
    peer.unhold()
    eventually(lambda: "api-core holds" not in helix.screen())

    helix.type(" a")
    helix.shows("Assign #1 to api-core")
    helix.tmux("send-keys", "Up", "Enter")
    helix.shows("assigned #1 to api-core")

    peer.send("owner", text="the schema has changed")
    helix.shows("message from api-core: the schema has changed")

    helix.type("ggO- {id: 3, title: é漢😀, priorty: 1", "Escape")
    helix.shows("● 1")
    helix.shows("plan · api-core")
    # Going to the diagnostic selects its range, so changing the selection shows where Helix takes that to be.
    helix.shows("NOR")
    helix.type("gg]d")
    helix.shows("did you mean priority?")
    helix.type("cneeds")
    helix.shows("😀, needs: 1}")
    helix.tmux("send-keys", "Escape")
    helix.shows("NOR")

    helix.type("uu")
    peer.send("owner", text="A long line. " * 40 + "The end.")
    helix.shows("all of it: team.inbox")
    helix.type(":lsp-workspace-command team.ack", "Enter")  # It was cut, so this shows the oldest, and marks nothing.
    helix.shows("(and 1 more): the schema has changed")
    helix.type(":lsp-workspace-command team.ack", "Enter")
    helix.shows("The end.")
    assert [mail["text"][:6] for mail in team.owner.mail()] == ["A long"]
    file = Path(re.search(r"\S+/mail-\d+\.txt", helix.screen())[0])
    assert file.exists()
    # So that tmux outlasts Helix. Not a split: Helix leaves unread a key that arrives together with a resize.
    helix.tmux("new-window", "-d", "cat")
    helix.type(":quit-all!", "Enter")
    eventually(lambda: not file.parent.exists())
