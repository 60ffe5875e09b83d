"""`team land --push`, with a bare repository beside the clone as its remote."""

import os
import shutil

import pytest

from harness import PATIENCE, SERVER, eventually, program
from landing import Landing, reasons
from teamrpc.workspace import processes


@pytest.fixture
def it(team):
    it = Landing(team)
    it.remote, it.other = team.folder / "remote.git", team.folder / "other"
    team.git("clone", "--quiet", "--bare", ".", str(it.remote))
    team.git("remote", "add", "origin", str(it.remote))
    team.git("push", "--quiet", "--set-upstream", "origin", "main")
    team.git("clone", "--quiet", str(it.remote), str(it.other))
    return it


def pushed(it):
    return it.team.git("rev-parse", "main", cwd=it.remote)


def push_elsewhere(it, name):
    it.team.git("pull", "--quiet", cwd=it.other)
    commit = it.team.commit(name, "theirs", cwd=it.other)
    it.team.git("push", "--quiet", cwd=it.other)
    return commit


def test_it_lands_on_top_of_the_upstream_even_if_that_moves_during_the_check(it):
    id = it.submit("a")
    push_elsewhere(it, "before")
    it.checked()
    it.during_next_check(f"cd {it.other}; touch during; git add during; git commit -qm During; git push -q; cd -")
    result = it.land("--push")
    assert (result["landed"], result["checks"]) == ([id], 2)
    assert pushed(it) == it.tip() == (it.home / "passed").read_text().split()[-1]
    assert it.team.git("ls-files").split() == ["README", "a", "before", "during"]


def test_a_base_that_has_gone_another_way_is_merged_unless_the_upstream_was_rewritten(it, team):
    team.commit("ours", "")
    push_elsewhere(it, "theirs")
    first = it.submit("a")
    it.checked()
    assert it.land("--push")["landed"] == [first] and pushed(it) == it.tip()
    second = it.submit("b")
    team.git("update-ref", "refs/heads/main", "main^", cwd=it.remote)
    rewound = pushed(it)
    for _ in range(2):
        assert "was rewritten" in reasons(it.land("--push"))[second] and pushed(it) == rewound


def test_a_refused_push_lands_nothing_and_says_why(it):
    id, before = it.submit("a"), it.tip()
    (hook := it.remote / "hooks/pre-receive").write_text("#!/bin/sh\necho main is protected; exit 1\n")
    hook.chmod(0o755)
    result = it.land("--push")
    assert result["landed"] == [] and "main is protected" in reasons(result)[id]
    assert it.tip() == pushed(it) == before and not it.card(id)["landed"]
    it.team.git("branch", "--unset-upstream", "main")
    assert "has no upstream" in reasons(it.land("--push"))[id]


def test_another_clone_fetches_the_commit_and_must_push(it, team):
    shared, unpushed = it.submit("a"), it.submit("b")
    team.git("push", "--quiet", "origin", f"cards/{shared}")
    there = {"cwd": it.other, "env": {"TEAM_SERVER": f"{SERVER} --root {it.root}"}}
    assert it.run("--json", **there).json["error"]["id"] == "land.elsewhere"
    result = it.land("--push", **there)
    assert result["landed"] == [shared] and "has not been pushed" in reasons(result)[unpushed]
    assert it.card(shared)["work"]["landed"] == pushed(it)


def test_lfs_files_are_uploaded_before_the_base_that_names_them(it, team):
    program("git-lfs")
    team.git("lfs", "install")
    team.git("remote", "set-url", "origin", it.remote.as_uri())
    id = it.submit({"art/.gitattributes": "*.bin filter=lfs -text\n", "art/logo.bin": "a large file\n"})
    assert it.land("--push")["landed"] == [id]
    team.git("clone", "--quiet", it.remote.as_uri(), str(fresh := team.folder / "fresh"))
    assert (fresh / "art/logo.bin").read_text() == "a large file\n"
    assert "git-lfs" in team.git("show", "HEAD:art/logo.bin", cwd=fresh)

    second, before = it.submit({"art/other.bin": "another\n"}), pushed(it)
    shutil.rmtree(it.root / ".git/lfs/objects")
    assert "LFS files could not be uploaded" in reasons(it.land("--push"))[second] and pushed(it) == before


def test_the_fetch_of_a_missing_commit_has_no_terminal_and_can_be_stopped(it, team):
    it.submit("a")
    (ssh := it.home / "ssh").write_text(
        '#!/bin/sh\necho $$ > "$HOME/pid"; mv "$HOME/pid" "$HOME/asking"; exec sleep 600\n'
    )
    ssh.chmod(0o755)
    team.git("remote", "add", "slow", "nowhere.invalid:repository", cwd=it.other)
    env = {"TEAM_SERVER": f"{SERVER} --root {it.root}", "GIT_SSH": str(ssh)}
    lander = it.start("--push", cwd=it.other, env=env)
    eventually((it.home / "asking").exists)
    assert os.getsid(pid := int((it.home / "asking").read_text())) != os.getsid(lander.pid)
    lander.terminate()
    assert lander.wait(PATIENCE) == 130 and not processes.is_running(pid)
