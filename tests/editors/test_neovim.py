"""The plugin in a real, headless Neovim, driven by keys."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import CONTRACT, PATIENCE, PROJECT, Team, eventually, program

INIT = """
vim.opt.runtimepath:prepend(%s)
vim.o.swapfile, vim.o.columns = false, 200
notices = {}
vim.notify = function(text) table.insert(notices, text) end
"""
# As a plugin's prompt does, this one returns at once, so that the board can change while it is open.
OPEN_PROMPT = "vim.ui.input = function(options, enter) prompt = { text = options.default or '', enter = enter } end\n"


class Neovim:
    def __init__(self, team, file=None, settings=""):
        self.team, self.socket = team, "./nvim.socket"  # relative, since a socket's path must be short
        init = team.folder / "init.lua"
        init.write_text(INIT % json.dumps(str(PROJECT / "clients/nvim")) + settings)
        command = [program("nvim"), "--clean", "-u", init, "--headless", "--listen", self.socket]
        team.spawn([*command, *([file] if file else [])], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually((team.root / self.socket).exists)
        eventually(lambda: self.lua("vim.v.vim_did_enter"))

    def _remote(self, *words):
        command = [program("nvim"), "--clean", "--headless", "--server", self.socket, *words]
        done = subprocess.run(command, cwd=self.team.root, env=self.team.env, capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def lua(self, expression):
        return json.loads(self._remote("--remote-expr", f"json_encode(luaeval({json.dumps(expression)}))"))

    def keys(self, keys):
        self._remote("--remote-send", keys)

    def diagnostics(self):
        return self.lua("vim.tbl_map(function(d) return {d.lnum, d.col, d.message} end, vim.diagnostic.get(0))")

    def text(self):
        return "\n".join(self.lua("vim.fn.getline(1, '$')"))

    def notice(self, words):
        return eventually(lambda: next((each for each in self.lua("notices") if words in each), None))

    def shows(self, words):
        eventually(lambda: words in self.text())

    def tab_page(self):
        lines = "vim.api.nvim_buf_get_lines(vim.fn.winbufnr(window), 0, -1, false)"
        return self.lua(f"vim.tbl_map(function(window) return {lines} end, vim.api.nvim_tabpage_list_wins(0))")

    def prompt(self):
        """Wait for an `OPEN_PROMPT`, and give the text that it starts with."""
        return eventually(lambda: self.lua("prompt and {prompt.text}"))[0]

    def enter(self, text):
        self.prompt()
        self.lua(f"(function(enter) prompt = nil; enter({json.dumps(text)}) end)(prompt.enter)")

    def server_pid(self):
        found = subprocess.run(["pgrep", "-P", str(self.lua("vim.fn.getpid()"))], capture_output=True, check=True)
        return int(found.stdout)

    def complete(self, line):
        return self.lua(f"vim.fn.getcompletion({json.dumps(line)}, 'cmdline')")


def test_a_typo_after_non_ascii_text_and_a_peers_hold(team, tasks):
    nvim = Neovim(team, tasks)
    line = "- {id: 3, title: é漢😀, priorty: 1}"
    nvim.keys(f"Go{line}<Esc>")
    message = '3 is not a task: unknown key "priorty"; did you mean priority?'
    eventually(lambda: nvim.diagnostics() == [[5, line.encode().index(b"priorty"), message]])
    nvim.keys("dd")
    team.member("api-core").hold([".agents/tasks.yaml"])
    eventually(lambda: nvim.diagnostics() == [[0, 0, "api-core holds this file"]])
    team.member("api-core").unhold()
    eventually(lambda: nvim.diagnostics() == [])
    hints = "vim.tbl_map(function(h) return h.inlay_hint.label end, vim.lsp.inlay_hint.get({bufnr = 0}))"
    team.member("api-core").claim(1)
    eventually(lambda: "plan · api-core" in nvim.lua(hints))


def test_the_command_completes_and_acts(team, tasks):
    nvim = Neovim(team)
    assert nvim.complete("Team a") == ["ack", "add", "answer", "approve", "ask", "assign"]
    assert nvim.complete("Team se") == ["send"]  # and no `seat`, which only serves the shell
    assert nvim.complete("Team assign ") == ["1", "to", "note"]  # and not 2, which waits on it
    assert nvim.complete("Team assign 1 ") == ["to", "note"]
    assert nvim.complete("Team assign 1 to a") == ["api-core"]
    assert nvim.complete("Team block 1 kind d") == ["dependency", "decision"]
    nvim.keys(""":Team assign 1 to api-core note "it's the tests, to start"<CR>""")
    nvim.notice("assign: #1  Split the invoice job  (plan · api-core)")
    assert "it's the tests, to start" in team.member("api-core").mail()[0]["text"]
    nvim.keys(":Team claim 1<CR>")
    nvim.notice("#1 is held by api-core (:Team reclaim 1)")
    nvim.keys(":Team add two words<CR>")
    nvim.notice('unexpected "words"')
    nvim.keys(":Team add Third blocked-by 1 2<CR>")
    nvim.notice("add: #a1")
    assert team.owner.card("a1")["blocked_by"] == ["1", "2"]
    nvim.keys(":Team show a1<CR>")
    eventually(lambda: "blocked-by: 1, 2" in nvim.text())
    nvim.keys(":Team add Part parent a1<CR>")
    nvim.notice("add: #a2")
    nvim.keys(":Team block a2 on 1<CR>")
    nvim.notice("block: #a2")
    nvim.keys(":Team block a1 decision Which?<CR>")
    nvim.notice("block: #a1")
    nvim.keys(":Team show a1<CR>")
    eventually(lambda: "children: 0 of 1 landed" in nvim.text() and "  #a2  Part" in nvim.text())


def test_the_round_is_live_and_its_rows_act(team, tasks):
    nvim, peer = Neovim(team, "README"), team.member("api-core")
    nvim.keys(":Team<CR>")
    eventually(lambda: "nobody holds it" in nvim.text())
    nvim.keys("/#1<CR><CR>1<CR>")
    eventually(lambda: team.owner.card(1)["holder"] == "api-core")

    peer.ask("owner", question="Which\ncurrency? %{1}")
    assert "ask from api-core: Which currency? %{1}" in nvim.notice("Which")
    eventually(lambda: nvim.lua("require('team').statusline()") == "team: 1 needs you · 1 unread")
    nvim.keys("gg/asks<CR><CR>Euros<CR>")
    eventually(lambda: [mail for mail in peer.mail() if mail["text"] == "Euros"])

    peer.contract(1, goal=CONTRACT["goal"])
    eventually(lambda: "lacks acceptance, scope-out, verify; holds up 1 card  → contract" in nvim.text())
    peer.contract(1, **CONTRACT)
    eventually(lambda: "→ approve" in nvim.text())
    nvim.keys("gg/awaits<CR><CR>")
    eventually(lambda: "verify:\n    true" in nvim.text())
    assert team.owner.card(1)["approval"] is None
    nvim.keys("qgg/awaits<CR>A")
    eventually(lambda: "verify:\n    true" in nvim.text())
    nvim.keys("y")
    eventually(lambda: team.owner.card(1)["approval"])

    peer.start(1)
    peer.done(1)
    eventually(lambda: "→ review" in nvim.text())
    nvim.keys("gg/awaits<CR><CR>")
    eventually(lambda: team.owner.card(1)["lane"] == "done")
    assert team.owner.card(1)["review"]["command"] == "true"


def test_another_file_gets_the_hold_and_keeps_its_keys(team, tasks):
    team.member("api-core").hold(["README"])
    nvim = Neovim(team, "README")
    eventually(lambda: nvim.diagnostics() == [[0, 0, "api-core holds this file"]])
    assert nvim.lua("{vim.fn.maparg('K', 'n'), vim.bo.omnifunc, vim.bo.tagfunc}") == ["", "", ""]
    nvim.keys(f":edit {tasks}<CR>")
    eventually(lambda: nvim.lua("vim.bo.omnifunc"))


def test_a_setting_names_a_member(team, tasks):
    nvim = Neovim(team, "README", settings="vim.g.team = { member = 'kim' }")
    nvim.keys(":Team hold %<CR>")
    nvim.notice("hold: README")
    assert [(each["path"], each["holder"]) for each in team.owner.holds()["paths"]] == [("README", "kim")]
    eventually(lambda: nvim.lua("require('team').statusline()"))
    nvim.keys(":checkhealth team<CR>")
    eventually(lambda: "you are kim, in the team beacon" in nvim.text())


def test_a_warnings_remedy_is_a_team_command(team, tasks):
    team.member("kim").claim(1)
    nvim = Neovim(team, "README", settings="vim.g.team = { member = 'kim' }")
    nvim.keys(":Team leave<CR>")
    nvim.notice("you still hold #1; to hand one back: :Team reclaim")


@pytest.mark.parametrize(
    ("settings", "said"), [("", "this checkout has no team"), ("vim.g.team = { server = 'absent' }", "not installed")]
)
def test_only_health_speaks_where_there_is_no_team_or_no_server(team, settings, said):
    shutil.rmtree(team.root / ".agents")
    nvim = Neovim(team, "README", settings)
    nvim.keys(":checkhealth team<CR>")
    eventually(lambda: said in nvim.text())
    assert nvim.lua("require('team').statusline()") == ""
    assert [each for each in nvim.lua("notices") if each.startswith("team")] == []
    assert not team.store.exists()


def test_an_action_goes_with_what_was_seen_and_a_refusal_keeps_the_text(team, tasks):
    nvim, peer = Neovim(team, "README", OPEN_PROMPT), team.member("api-core")
    peer.claim(1)
    peer.block(1, kind="decision", note="Which currency?")
    nvim.keys(":Team<CR>")
    nvim.shows("→ unblock")
    nvim.keys("/blocked (<CR><CR>")
    assert nvim.prompt() == ""
    assert "    Which currency?" in nvim.tab_page()[-1]
    peer.unblock(1)
    peer.block(1, kind="decision", note="Which rounding?")
    nvim.enter("Euros")
    assert 'it is blocked on "Which rounding?"' in nvim.notice("your text is kept")
    nvim.shows("Which rounding?")
    nvim.keys("gg/blocked (<CR><CR>")
    assert nvim.prompt() == "Euros"
    peer.hold(["README"])
    nvim.enter("Half up")
    eventually(lambda: team.owner.card(1)["lane"] == "plan")

    nvim.shows("PLAN  1")
    nvim.keys(":Team reclaim 1<CR>")
    nvim.notice("api-core still holds README")
    nvim.keys("q:Team reject 1<CR>")
    nvim.notice("you cannot reject #1")
    card = team.owner.add(description="first")
    nvim.keys(f":Team show {card['id']}<CR>")
    nvim.shows("first")
    peer.edit(card, description="the agent's")
    nvim.keys(f":Team edit {card['id']} description mine<CR>")
    nvim.notice("""its description is now "the agent's\"""")
    nvim.keys(":Team hold<CR>")
    nvim.enter('one "two words"')
    nvim.notice("hold: one, two words")


def test_nothing_that_needs_the_lead_is_hidden_and_a_lost_answer_acts_once(team, tasks):
    nvim, question = Neovim(team, "README", OPEN_PROMPT), 'Is <this> "right"? ' * 150 + "The end."
    team.member("api-core").ask("owner", question=question)
    team.write_tasks(tasks.read_text() + "- {id: 3, titel: C}\n")
    nvim.keys(":Team<CR>")
    nvim.shows("did you mean title?")
    assert 'api-core asks  Is <this> "right"?' in nvim.text()
    nvim.keys("/core asks<CR><CR>")
    nvim.prompt()
    assert nvim.tab_page()[-1][1].strip() == question
    nvim.enter("Yes")
    nvim.notice("answer: ")

    # The server adds the card, and its answer never reaches the plugin.
    client = "vim.lsp.get_clients({ name = 'team' })[1]"
    deaf = "c.request = function(_, name, params) return c.rpc.request(name, params, function() end) end"
    nvim.lua(f"(function(c) {deaf} end)({client})")
    nvim.keys(":Team add<CR>")
    nvim.enter("Only once")
    eventually(lambda: team.owner.list(text="Only once")["cards"])
    os.kill(nvim.server_pid(), signal.SIGKILL)
    nvim.notice("the server has stopped")
    nvim.shows("the server has stopped")
    assert "●" not in nvim.text()
    assert nvim.lua("require('team').statusline()") == "team: no board"
    nvim.keys(":Team add<CR>")
    assert nvim.prompt() == "Only once"
    nvim.enter("Only once")
    nvim.notice("add: ")
    assert team.owner.list(text="Only once")["total"] == 1
    nvim.shows("● api-core")


def test_escape_keeps_a_prompts_text_until_it_is_sent(team, tasks):
    nvim = Neovim(team, "README")
    nvim.keys(":Team note 1<CR>Half a<Esc>")
    nvim.keys(":Team note 2<CR>Another<CR>")
    nvim.notice("note: #2")
    nvim.keys(":Team note 1<CR> thought<CR>")
    nvim.notice("note: #1")
    nvim.keys(":Team note 1<CR>The next<CR>")
    eventually(lambda: len(team.owner.card(1)["notes"]) == 2)
    notes = [note["text"] for id in (1, 2) for note in team.owner.card(id)["notes"]]
    assert notes == ["Half a thought", "The next", "Another"]


def test_commands_follow_the_working_folder(team, tasks):
    other, nvim = Team(team.folder, "other"), Neovim(team, "README")
    nvim.keys(f":cd {other.root}<CR>:Team add Elsewhere<CR>")
    nvim.notice("add: ")
    assert "Elsewhere" in other.shell("list").out
    assert team.owner.list(text="Elsewhere")["total"] == 0


def test_a_cards_changes_are_read_rejected_and_landed(team, submitted):
    nvim = Neovim(team, "README", OPEN_PROMPT)
    nvim.keys(":Team diff work<CR>")
    nvim.shows("second new line")
    files, old, _ = nvim.tab_page()
    assert "(done, not landed)" in files[0]
    assert files[1:] == [
        "  README  +2 -0",
        "  huge.txt  +300000 -0  new file; too large to show, 1,500,000 bytes",
        "  logo.png  new file; binary, 2 bytes",
        "  odd \ufffd^@%{1} $(x).py  +1 -0  new file",
    ]
    assert (old, nvim.lua("vim.wo.diff")) == (["beacon"], True)
    nvim.keys("]f]f]f")
    nvim.shows("odd = 1")
    nvim.keys("[f[f[f2GVjX")
    nvim.enter("Too wordy")
    nvim.notice("reject: ")
    assert "Too wordy\n\nREADME:2-3\n> first new line\n> second new line" in submitted.member.mail()[-1]["text"]
    assert not (team.folder / "ran").exists()

    submitted.member.next()
    submitted.commit("README", "shorter\n")
    submitted.member.done("work")
    nvim.keys("X")
    nvim.enter("Still too wordy")
    nvim.notice("new work was submitted")
    nvim.keys("q:Team<CR>")
    nvim.shows("done, and not yet in main  → team land")
    team.owner.check(state="red-base", base="main", commit="0" * 40, text="FAILED test_totals\nsecond line")
    nvim.shows("FAILED test_totals second line  → team land")
    nvim.keys("gg/main is red at<CR>K")
    nvim.shows("FAILED test_totals\nsecond line")
    nvim.keys("qgg/main is red at<CR><CR>")
    eventually(lambda: team.owner.card("work")["landed"])
    nvim.keys(":Team<CR>")
    nvim.shows("1 landed")
