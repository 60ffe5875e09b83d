"""The plugin in a real, headless Neovim, driven by keys."""

import json
import shutil
import subprocess

import pytest

from harness import CONTRACT, PATIENCE, PROJECT, eventually, program

INIT = """
vim.opt.runtimepath:prepend(%s)
vim.o.swapfile, vim.o.columns = false, 200
notices = {}
vim.notify = function(text) table.insert(notices, text) end
"""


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
    assert nvim.complete("Team assign ")[:2] == ["1", "2"]
    assert nvim.complete("Team assign 1 ") == ["to", "note", "key"]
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
    eventually(lambda: "→ :Team contract 1 acceptance … scope-out … verify …" in nvim.text())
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
