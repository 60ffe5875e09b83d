import os
import pty
import re
import select
import signal
import subprocess
import time

import pytest

from harness import CONTRACT, PATIENCE, TEAM, eventually, program

pytestmark = pytest.mark.usefixtures("both_transports")


def submit(team, verify, folder=None):
    """Card 1 in review, done by api-core in `folder`, or at home."""
    api = team.member("api-core", folder)
    api.claim(api.add())
    team.lead.approve(1, rev=api.contract(1, **{**CONTRACT, "verify": verify})["card"]["rev"])
    api.start(1)
    api.done(1)
    api.ack([mail["id"] for mail in api.mail()])
    return api


def read_until(descriptor, words):
    seen, deadline = b"", time.monotonic() + PATIENCE
    while words not in seen:
        assert select.select([descriptor], [], [], max(0, deadline - time.monotonic()))[0], seen
        seen += (data := os.read(descriptor, 4096))
        assert data, seen
    return seen.decode()


def has_ended(pid):
    state = subprocess.run([program("ps"), "-o", "state=", "-p", str(int(pid))], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def test_review_runs_in_the_holders_worktree_without_the_callers_team_variables(team):
    folder = team.worktree("api")
    commit = team.commit("a.py", "", folder)
    submit(team, 'echo "in $(pwd -P)"; test -f a.py && ! env | grep ^TEAM_ | grep -vE "^TEAM_(HOME|PORT)="', folder)
    run = team.shell("review", 1, id="lead")
    assert (run.code, run.out) == (0, "#1 passed; it is in done\n")
    assert f"in {folder}\n" in run.err
    assert team.lead.card(1)["review"]["commit"] == commit


@pytest.mark.parametrize("since", ["edited", "committed", "removed"])
def test_review_checks_the_submitted_commit_when_the_worktree_has_moved_on(team, since):
    folder = team.worktree("api")
    team.commit("a.py", "submitted", folder)
    submit(team, "grep submitted a.py && touch leftover", folder)
    (folder / "a.py").write_text("later")
    if since == "committed":
        team.commit("a.py", "later", folder)
    elif since == "removed":
        team.git("worktree", "remove", "--force", str(folder))
    assert team.shell("review", 1, "--json", id="lead").json["card"]["lane"] == "done"
    assert (team.root / ".worktrees/.review-1/leftover").exists()
    assert not (folder / "leftover").exists()


def test_a_run_does_not_count_if_the_holder_moves_on_during_it(team):
    folder = team.worktree("api")
    team.commit("a.py", "broken", folder)
    submit(
        team, f"echo under' 'way; until test -f {team.folder}/go; do sleep 0.05; done; ! grep -s broken a.py", folder
    )
    process = team.spawn([TEAM, "review", "1"], id="lead")
    read_until(process.stderr.fileno(), b"under way")
    team.git("switch", "--quiet", "--create", "next", "main", cwd=folder)
    (team.folder / "go").touch()
    assert process.wait(4 * PATIENCE) == 1
    assert team.lead.card(1)["review"]["exit"] == 1


def submit_and_move_on(team, verify, **workspace):
    """Card 1 in review, from an author who has the ignored file `deps/check`, and has begun other work."""
    team.configure(workspace=workspace)
    team.commit(".gitignore", "deps\n")
    team.commit("a.py", "", folder := team.worktree("api"))
    submit(team, verify, folder)
    (folder / "deps").mkdir()
    for name in ("deps/check", "later"):
        (folder / name).touch()


def test_a_review_blames_no_card_for_a_set_up_that_is_missing_or_fails(team):
    def review(*setup):
        team.configure(workspace={"setup": setup})
        return team.shell("review", 1, "--json", id="lead").json

    submit_and_move_on(team, f'test -f deps/check && test "$TEAM_HOME" = {team.root} && test "$TEAM_PORT"')
    missing = review()["error"]
    assert missing["id"] == "review.not-set-up" and "author's deps," in missing["message"]
    assert review("false")["error"]["id"] == "review.setup"
    assert (team.lead.card(1)["lane"], team.lead.card(1)["review"]) == ("review", None)
    assert review("mkdir deps", "touch deps/check")["card"]["lane"] == "done"


def test_reviews_at_once_have_a_worktree_each_and_later_ones_reuse_those(team):
    submit_and_move_on(team, "echo under' 'way; sleep 600", setup=['basename "$PWD" >> "$TEAM_HOME/set-up"'])
    for _ in range(2):
        reviews = [team.spawn([TEAM, "review", "1"], id="lead") for _ in range(2)]
        for each in reviews:
            read_until(each.stderr.fileno(), b"under way")
        for each in reviews:
            each.kill()
            each.wait()
    assert sorted((team.root / "set-up").read_text().split()) == [".review-1", ".review-2"]


@pytest.mark.parametrize(("commits", "refusal"), [(2, None), (3, "done.moving")])
def test_done_runs_verify_again_while_head_moves(team, commits, refusal):
    log = team.folder / "runs"
    verify = f"git rev-parse HEAD >> {log}; test $(wc -l < {log}) -gt {commits} || git commit --allow-empty -m Again"
    team.configure(tasks={"verify": verify})
    api = team.member("api-core", folder := team.worktree("api"))
    api.claim(api.add())
    team.commit("a.py", "", folder)
    result, runs = team.shell("done", 1, "--json", id="api-core", cwd=folder).json, log.read_text().split()
    assert (result.get("error", {}).get("id"), len(runs)) == (refusal, 3)
    assert refusal or result["card"]["work"]["commit"] == runs[-1]


def test_work_done_at_home_is_checked_as_it_stands_and_a_failure_mails_its_tail(team):
    api = submit(team, r"cat uncommitted; printf '\033[2J' >&2; exit 7")
    (team.root / "uncommitted").write_text("2 failed\n")
    run = team.shell("review", 1, id="lead", cwd=team.worktree("elsewhere"))
    assert (run.code, run.out) == (1, "#1 failed its review; it is in execute\n")
    assert "2 failed\n" in run.err and "\x1b" not in run.err
    assert "exited with 7.\n2 failed" in api.mail()[0]["text"]


def test_output_streams_and_a_stop_signal_ends_the_run_and_records_nothing(team):
    submit(team, "sleep 600 & echo $! > pid; echo under' 'way; wait")
    process = team.spawn([TEAM, "review", "1"], id="lead")
    read_until(process.stderr.fileno(), b"under way")
    process.send_signal(signal.SIGTERM)
    assert process.wait(PATIENCE) == 130
    eventually(lambda: has_ended((team.root / "pid").read_text()))
    assert (team.lead.card(1)["lane"], team.lead.card(1)["review"]) == ("review", None)


def test_the_time_limit_ends_the_whole_process_group_and_fails_the_review(team):
    team.configure(board={"verify-limit": "2s"})
    api = submit(team, "trap '' TERM; sleep 600 & echo $! > pid; wait")
    assert team.shell("review", 1, "--json", id="lead").json["card"]["review"]["exit"] == 124
    eventually(lambda: has_ended((team.root / "pid").read_text()))
    assert "board.verify-limit" in api.mail()[0]["text"]


def test_a_child_left_in_the_background_neither_holds_up_a_pass_nor_outlives_it(team):
    submit(team, "sleep 600 & echo $! > pid")
    assert team.shell("review", 1, id="lead").code == 0
    eventually(lambda: has_ended((team.root / "pid").read_text()))


def test_nothing_runs_for_a_caller_that_may_not_sign_or_outside_the_shell(team):
    submit(team, "touch ran")
    assert team.shell("review", 1, id="api-core").code == 1
    assert team.server("lead").request("team/review", {"card": 1})["error"]["data"]["id"] == "review.unrun"
    assert team.shell("review", 1, "reason", "read it", id="lead").out == "#1 is signed without a run; it is in done\n"
    assert not (team.root / "ran").exists()


def test_done_runs_tasks_verify_first_and_a_failure_refuses(team):
    team.configure(tasks={"verify": "echo checking; test -f a.py"})
    folder = team.worktree("api")
    api = team.member("api-core", folder)
    before = api.claim(api.add())["card"]
    team.commit("b.py", "", folder)
    assert api.refused("done", 1) == "done.unverified"
    run = team.shell("done", 1, id="api-core", cwd=folder)
    assert (run.code, run.out) == (1, "") and "\nchecking\n" in run.err and "failed with exit 1" in run.err
    assert api.card(1) == before
    team.commit("a.py", "", folder)
    assert team.shell("done", 1, "--json", id="api-core", cwd=folder).json["card"]["lane"] == "done"


@pytest.mark.parametrize("text", ["", "yes", "true", "test -f a.py ", "TEST -F A.PY", "test -f"])
def test_only_the_very_command_passes_as_verified(team, text):
    team.configure(tasks={"verify": "test -f a.py"})
    api = team.member("api-core")
    api.claim(api.add())
    assert api.refused("done", 1, verified=text) == "done.unverified"
    assert api.done(1, verified="test -f a.py")["card"]["lane"] == "done"


@pytest.mark.parametrize(
    "words",
    ["review 1 exit 0", "review --exit=0 1", "review 1 commit abc1234", "review 1 output ok", "done 2 verified true"],
)
def test_what_reports_a_run_cannot_be_typed(team, words):
    submit(team, "false")
    team.configure(tasks={"verify": "true"})
    team.lead.start(team.lead.claim(team.lead.add())["card"])
    run = team.shell(*words.split(), id="lead")
    assert run.code == 2 and "comes only from a run of verify" in run.err
    assert [team.lead.card(id)["lane"] for id in (1, 2)] == ["review", "execute"]
    assert not re.search("--(exit|commit|output|verified)", team.shell(words.split()[0], "--help").out)


def test_a_reason_is_kept_whole(team):
    reason = "I read it.\n" + "Every line. " * 100 + "But not the tests."
    api = submit(team, "true")
    assert team.shell("review", 1, "reason", reason, id="lead").code == 0
    assert team.lead.card(1)["review"]["reason"] == reason
    assert "But not the tests." in team.shell("show", 1).out
    api.contract(api.claim(api.add())["card"], **CONTRACT)
    assert team.lead.reject(2, reason=reason)["card"]["contract"]["rejected"] == reason


@pytest.mark.parametrize("moved_on", [False, True])
def test_verify_sees_its_own_worktree_when_it_is_started_from_a_git_hook(team, moved_on):
    folder = team.worktree("api")
    commit = team.commit("a.py", "", folder)
    submit(team, f'test "$(git rev-parse HEAD)" = {commit} && test -z "$(git status --porcelain)"', folder)
    if moved_on:
        team.commit("a.py", "later", folder)
    git = team.root / ".git"
    hook = {"GIT_DIR": str(git), "GIT_INDEX_FILE": str(git / "index"), "GIT_OBJECT_DIRECTORY": str(team.folder)}
    assert team.shell("review", 1, id="lead", env=hook).code == 0


def test_only_a_sandboxs_mount_points_do_not_count_as_uncommitted(team):
    folder = team.worktree("api")
    team.commit("a.py", "", folder)
    api = team.member("api-core", folder)
    api.claim(api.add())
    (folder / ".claude").mkdir()
    for path in (".bashrc", ".claude/hooks"):
        (folder / path).touch(0o444)
    for path, text, mode in ((".keep", "", 0o644), ("empty", "", 0o444), (".claude/mine", "text", 0o444)):
        (folder / path).write_text(text)
        (folder / path).chmod(mode)
        assert api.refused("done", 1) == "done.uncommitted"
        (folder / path).unlink()
    assert api.done(1)["card"]["lane"] == "done"


@pytest.mark.parametrize(("reply", "meanwhile", "code"), [("y", None, 0), ("", None, 1), ("y", "exit 0", 1)])
def test_approve_at_a_terminal_shows_the_contract_and_signs_what_it_showed(team, reply, meanwhile, code):
    api = team.member("api-core")
    api.contract(api.claim(api.add())["card"], **{**CONTRACT, "verify": "pytest\x1b[8m; true"})
    terminal, inner = pty.openpty()
    process = team.spawn([TEAM, "approve", "1"], stdin=inner, stdout=inner, stderr=inner)
    shown = read_until(terminal, b"[y/N]")
    assert "goal: Split it" in shown and "verify: pytest\\u001b[8m; true" in shown
    if meanwhile:
        api.contract(1, verify=meanwhile)
    os.write(terminal, f"{reply}\n".encode())
    assert process.wait(PATIENCE) == code
    os.close(terminal), os.close(inner)
    assert (api.card(1)["approval"] or {}).get("by") == (None if code else "owner")


def test_approve_without_a_terminal_needs_the_rev(team):
    api = team.member("api-core")
    rev = api.contract(api.claim(api.add())["card"], **CONTRACT)["card"]["rev"]
    assert team.shell("approve", 1, id="lead").code == 2
    assert f"(rev {rev})" in team.shell("show", 1).out
    assert team.shell("approve", 1, "rev", rev, id="lead").out == "approved the contract of #1\n"
