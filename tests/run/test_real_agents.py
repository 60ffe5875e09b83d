"""Each real agent works through a card over ACP, against a scripted model."""

import asyncio

import pytest

from models import HOST_PATIENCE, TOKENS_IN, TOKENS_OUT, Act, Shell, Tool, Write
from teamagents.run.acp import agents
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.session import Session
from teamagents.seats import sandbox
from teamshell.worktrees import making

VERIFY = "test -f work.txt && touch verified"


class Seat:
    """A seat in its own worktree, beside a peer that holds held.txt."""

    def __init__(self, team, name):
        team.use_tasks([{"id": "1"}, {"id": "2"}], seats=["api"], verify=VERIFY)
        worktree = making.ensure(str(team.root), "api", team.commit(".gitignore", "verified\n"), for_seat=True)
        self.folder = worktree.path
        self.member = team.connect("api", self.folder)
        team.member("peer").hold(["held.txt"])
        self._access = sandbox.commit_access(worktree, "main", ["cards"])
        self._environ = {**team.env, "TEAM_ID": team.seats["api"]}
        self.agent = agents.find(name, self._environ)

    async def _held(self, paths):
        return "; ".join(f"{each['path']} is held" for each in self.member.guard(paths=paths)["held"]) or None

    def work(self):
        """The turns of one new session, which goes on after each denial."""

        async def turns():
            policy = Policy(self.folder, self._held, VERIFY)
            session = Session(self.agent, self.folder, self._environ, policy, self._access, print)
            async with session, asyncio.timeout(HOST_PATIENCE):
                found = [await session.prompt("Do the card.")]
                while found[-1].end == "denied":
                    found.append(await session.prompt(found[-1].resumption))
                return found

        return asyncio.run(turns())


def finishing(seat):
    return [Write(f"{seat.folder}/work.txt"), Shell("git add -A"), Shell("git commit -m 'Do it'"), Shell("team done 1")]


def assert_finished(team):
    card = team.owner.card("1")
    assert (card["lane"], card["done_by"]) == ("done", "api")
    assert team.git("diff", "--name-only", "main", card["work"]["commit"]) == "work.txt"
    assert {each["name"] for each in team.owner.members()["members"]} - {"owner"} == {"api", "peer"}


@pytest.mark.parametrize("name", agents.AGENTS)
def test_an_agent_finishes_a_card_with_no_setup_and_no_person(hosts, name):
    team, model = hosts.team, hosts.install_agent(name)
    seat = Seat(team, name)
    assert seat.member.pull() == "1"
    has_tools = name not in ("pi", "copilot")
    model.script += [Write(f"{seat.folder}/held.txt")] * seat.agent.keeps_holds
    model.script += [Act("note", {"card": "1", "text": "by the tool"})] * has_tools + finishing(seat)
    if name == "codex":  # Left to itself, it uses a login shell.
        model.script[-1] = Tool("exec_command", {"cmd": "team done 1", "yield_time_ms": 30_000})

    turns = seat.work()

    assert turns[-1].end == "finished", turns
    assert_finished(team)
    refused = [denial.what for turn in turns for denial in turn.denials]
    assert refused == ([] if name in ("codex", "pi") else ["edit held.txt"])  # A hook refuses Codex.
    assert not has_tools or "by the tool" in team.shell("show", "1").out
    tokens = [turn.usage.tokens for turn in turns]
    if seat.agent.counts_tokens:
        assert sum(tokens) == len(model.requests) * (TOKENS_IN + TOKENS_OUT)
    else:
        assert set(tokens) == {None}
    assert all((turn.usage.cost is not None) == (name in ("claude", "opencode")) for turn in turns)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "pi"])
def test_after_team_setup_each_session_is_still_the_seat_and_ends(hosts, name):
    team, model = hosts.team, hosts.install_agent(name)
    seat = Seat(team, name)
    assert team.shell("setup", name).code == 0
    assert seat.member.pull() == "1"
    model.script += [Shell("team note 1 text 'first session'")]
    assert seat.work()[-1].end == "finished"

    model.script += [Act("note", {"card": "1", "text": "by the tool"})] * (name != "pi")
    model.script += [Write(f"{seat.folder}/held.txt"), *finishing(seat)]
    assert seat.work()[-1].end == "finished"
    assert_finished(team)
    assert [note["by"] for note in team.owner.card("1")["notes"]] == ["api"] * (1 if name == "pi" else 2)


@pytest.mark.parametrize(("name", "status", "end"), [("codex", 429, "limited"), ("qwen", 401, "unauthorized")])
def test_a_failure_of_the_models_api_is_not_taken_for_a_finished_turn(hosts, name, status, end):
    hosts.install_agent(name).status = status
    assert [turn.end for turn in Seat(hosts.team, name).work()] == [end]
