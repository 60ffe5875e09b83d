import pytest

from harness import eventually

# Each costs from a third of a millisecond to sixty, which agents would pay hundreds of times.
HEAVY = {
    *("argparse", "asyncio", "attr", "cattrs", "dataclasses", "datetime", "difflib", "hashlib", "inspect", "logging"),
    *("lsprotocol", "pathlib", "psycopg", "pygls", "rich", "shutil", "signal", "socket", "subprocess", "tempfile"),
    *(
        "bisect",
        "threading",
        "uuid",
        "yaml",
        "teamrpc.board.stored",
        "teamrpc.protocol.results",
        "teamrpc.protocol.params.transfer",
    ),
}


@pytest.mark.parametrize("words", ["next", "claim m2", "add x", "list", "send lead hi", "done m1", "round"])
def test_a_common_command_imports_nothing_heavy(team, words):
    def imported(process):
        names = {line.rpartition("|")[2].strip() for line in process.communicate()[1].decode().splitlines()}
        assert process.returncode == 0
        return names

    def imports_of(*words):
        return imported(team.spawn(["team", *words], id="api-core", env=profile)) - interpreter

    team.use_tasks([{"id": "m1"}, {"id": "m2"}])
    team.lead.list()
    team.member("api-core").pull()
    author = team.member("author", folder := team.worktree("work"))
    author.claim(card := author.add())
    team.commit("job.py", "split", cwd=folder)
    assert not author.done(card)["card"]["landed"]
    profile = {"PYTHONPROFILEIMPORTTIME": "1"}
    interpreter = imported(team.python("pass", env=profile))
    eventually(lambda: "hashlib" not in imports_of("holds"))  # a file that was just saved is hashed until it settles
    modules = imports_of(*words.split())
    assert "teamrpc.engine.dispatch" in modules
    assert modules & HEAVY == set()
