import pytest


@pytest.mark.parametrize("text, refusal", [("one", None), ("two", "done.uncommitted")])
def test_done_sees_a_submodules_changes_and_runs_none_of_its_filters(team, text, refusal):
    work = team.worktree("api")
    inner, ran = work / "lib", team.folder / "ran"
    team.git("init", "--quiet", str(inner))
    team.commit("a.txt", "one", inner)
    team.git("submodule", "--quiet", "add", "./lib", "lib", cwd=work)
    team.git("commit", "--quiet", "--message", "Add lib", cwd=work)
    team.git("config", "filter.mine.clean", f"touch {ran}; cat", cwd=inner)
    (inner / ".git/info/attributes").write_text("* filter=mine\n")
    (inner / "a.txt").write_text(text)
    api = team.member("api-core", work)
    api.claim(api.add())
    assert api.refused("done", 1) == refusal if refusal else api.done(1)["card"]["lane"] == "done"
    assert not ran.exists()
