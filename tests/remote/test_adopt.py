"""`team adopt` reads this machine's files, for a board behind real ssh."""


def test_a_plan_larger_than_one_part_is_adopted_and_then_known_after_a_move(team, clone, ssh):
    laptop = clone("laptop")
    team.shell_env["TEAM_MACHINE"] = "laptop"
    assert team.shell("connect", "server", ssh.command, cwd=laptop).code == 0
    (laptop / "plan.md").write_text("".join(f"- [ ] Task {n}\n  {'Text. ' * 1000}\n" for n in range(100)))
    assert len(team.shell("adopt", "plan.md", "--json", id="lead", cwd=laptop).json["added"]) == 100
    (laptop / "plan.md").rename(laptop / "next.md")
    assert team.shell("adopt", "next.md", "--json", id="lead", cwd=laptop).json["cards"] == []
    assert team.owner.card("plan-100")["title"] == "Task 99"
