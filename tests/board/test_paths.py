import pytest


def held(team, *paths):
    return {each["path"]: each["holder"] for each in team.owner.holds(list(paths) or None)["paths"]}


def test_paths_are_granted_all_or_none_and_the_holder_is_named(team):
    team.member("api-core").hold(["src/a.py"])
    refusal = team.member("billing-core").refusal("hold", ["docs", "src/a.py"])
    assert (refusal.id, refusal.message) == ("path.held", "src/a.py is held by api-core")
    assert held(team) == {"src/a.py": "api-core"}


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("src", "src/deep/a.py", True),
        ("src/deep/a.py", "src/", True),
        ("src/**", "src/a.py", True),
        (".", "src", True),
        ("src", "**", True),
        ("src", "src2", False),
        ("src", "src.py", False),
        ("src0", "src", False),
        ("src.py", "src", False),
        ("src-old/a.py", "src", False),
        ("src2", "src", False),
        ("s%", "src/a.py", False),
        ("é/a b", "é/a", False),
    ],
)
def test_a_folder_covers_what_is_under_it_and_nothing_else(team, first, second, clash):
    team.member("api-core").hold([first])
    if clash:
        assert team.member("billing-core").refused("hold", [second]) == "path.held"
    else:
        team.member("billing-core").hold([second])
        assert len(held(team)) == 2


def test_every_spelling_of_a_path_is_the_same_path(team, both_transports):
    other = team.worktree("billing")
    for root in (team.root, other):
        (root / "src").mkdir()
    (team.root / "link").symlink_to("src")
    assert team.shell("hold", "./src/../src/a.py", id="api-core").out == "holding src/a.py\n"
    spellings = [(team.root, team.root / "src/a.py"), (team.root / "src", "a.py"), (team.root, "link/a.py")]
    spellings += [(other / "src", "**"), (team.root, other / "src/a.py")]
    for cwd, path in spellings:
        run = team.shell("hold", path, id="billing-core", cwd=cwd)
        assert (run.code, run.err.splitlines()[0]) == (1, "team hold: src/a.py is held by api-core")
    assert team.shell("holds", "src").out == "src/a.py  held by api-core\n"


@pytest.mark.parametrize(
    ("paths", "id"),
    [
        (["../elsewhere"], "path.outside"),
        (["/etc"], "path.outside"),
        (["src/*.py"], "path.form"),
        ([""], "path.form"),
        ([], "hold.invocation"),
        (["a/" * 600], "limit.path"),
        ([f"f{number}" for number in range(1001)], "limit.list"),
    ],
)
def test_what_is_no_path_is_refused(team, paths, id):
    assert team.lead.refused("hold", paths) == id
    assert held(team) == {}


def test_a_hold_blocks_until_its_holder_stops_and_is_then_overtaken(team):
    api, billing = team.member("api-core"), team.member("billing-core")
    api.hold(["src", "docs"])
    api.pause("1h")
    team.clock.advance(minutes=59)
    assert billing.refused("hold", ["src/a.py"]) == "path.held"
    team.clock.advance(minutes=3)
    billing.hold(["src/a.py"])
    assert held(team) == {"docs": "api-core", "src/a.py": "billing-core"}
    assert "You no longer hold src" in api.mail()[0]["text"]
    assert billing.refused("hold", ["docs"]) == "path.held"


def test_a_member_lets_go_of_its_own_and_the_lead_of_anyones(team):
    api, billing = team.member("api-core"), team.member("billing-core")
    api.hold(["src/a.py", "src/b.py", "docs"])
    billing.hold(["src/c.py"])
    assert billing.refused("unhold", ["./docs/"]) == "path.held"
    assert "src/a.py stays held by api-core" in billing.unhold(["src"])["warnings"]
    assert team.lead.unhold()["paths"] == []
    team.lead.unhold(["docs"])
    assert "lead let it go" in api.mail()[0]["text"]
    assert held(team) == {"src/a.py": "api-core", "src/b.py": "api-core"}
    api.unhold()
    assert held(team) == {}


def test_cards_and_paths_are_held_apart(team):
    api = team.member("api-core")
    card = api.claim(api.add())["card"]
    assert api.me()["holds"] == []
    api.hold(["src", "docs", "src"])
    api.hold(["src"])
    assert team.lead.reclaim(card)["paths_held"] == ["docs", "src"]
    assert len(held(team)) == 2
