"""A card's work is read, quoted and signed in the browser."""

import os

from playwright.sync_api import expect

from browsing import Board, act, audit, await_live, press, row
from harness import CONTRACT, eventually
from landing import Landing
from teampage.diff import syntax

JOB = '"""The job.\n\nif it\nfails,\nit is\nrun again.\n"""\n\ndef price(rows):\n    return sum(rows)\n'


def file(page, name):
    return page.locator(".file").filter(has=page.locator(".path", has_text=name))


def number(line, **options):
    line.click(position={"x": 10, "y": 8}, **options)


def test_work_is_read_quoted_and_signed_only_as_it_was_shown(team, visit, axe, card):
    team.commit("job.py", JOB)
    landing = Landing(team)
    author = landing.author
    author.claim(card)
    author.contract(card, **CONTRACT)
    page = visit(f"{Board(team, id='owner').link}&card={card}")
    page.locator("#card").get_by_role("link", name="See the work").click()
    verdict, added = page.locator(".verdict"), page.locator(".line.added")
    expect(page.locator(".changes")).to_contain_text("has no changes of its own")
    await_live(page)
    act(verdict, "Approve")
    author.start(card)
    (landing.work / "job.py").write_text(JOB.replace("sum(rows)", "max(rows)"))
    page.reload()
    await_live(page)
    expect(added).to_have_text(["    return max(rows)"])
    expect(page.locator(".lines .keyword")).to_have_text(["def", "return", "return"])  # The hunk begins in a string.

    landing.finish(card, {"more.py": "a = 1\nb = 2\nc = 3\n"})
    expect(page.locator(".outdated")).to_contain_text("New work has been submitted")
    expect(verdict.locator("button")).to_have_count(0)
    expect(added).to_have_count(1)
    page.get_by_role("link", name="Team").click()
    row(page, "Split").get_by_role("link", name="See the work").click()
    await_live(page)
    expect(page.locator("aside")).to_contain_text("Three jobs")
    in_a_new_tab = page.context.request.get(page.locator("h2 .card-link").evaluate("(link) => link.href"))
    assert "HISTORY" in in_a_new_tab.text()
    number(page.locator(".line.removed"))
    number(added.first, modifiers=["Shift"])
    audit(page, axe)
    press(page, "Quote in a rejection")
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.type("Why?")
    file(page, "more.py").locator(".lines").focus()
    for key in ("ArrowDown", "ArrowDown", "Shift+ArrowDown", "q"):
        page.keyboard.press(key)
    page.keyboard.press("Control+Enter")
    reason = "job.py:10\n> -     return sum(rows)\n> +     return max(rows)\nWhy?\n\nmore.py:2-3\n> + b = 2\n> + c = 3"
    expect(page.locator(".last-check pre")).to_have_text(reason)
    assert any(reason in mail["text"] for mail in author.mail())

    landing.finish(card, {"more.py": "a = 1\n"})
    page.get_by_role("link", name="Show the work as it is now").click()
    expect(added).to_have_count(2)
    await_live(page)
    press(verdict, "Review")
    page.locator("textarea").fill("I read it")
    team.owner.review(card, exit=3, commit=author.card(card)["work"]["commit"], output="2 failed")
    expect(page.locator(".last-check")).to_contain_text("2 failed")
    landing.finish(card, {"more.py": "unread = True\n"})
    press(verdict, "Sign without a run")
    press(verdict, "Look again")
    expect(verdict.get_by_role("alert")).to_contain_text("no longer what this page shows")
    assert author.card(card)["lane"] == "review"

    page.reload()
    await_live(page)
    expect(added.last).to_have_text("unread = True")
    press(verdict, "Review")
    expect(page.locator("textarea")).to_have_value("I read it")
    press(verdict, "Cancel")
    act(verdict, "Review", reason="I read it again")
    expect(page.locator(".reviewing > header")).to_contain_text("not landed")
    team.git("merge", "--no-ff", "--message", "Land", "work")
    eventually(lambda: author.card(card)["landed"])
    page.reload()
    await_live(page)
    expect(page.locator(".range")).to_contain_text("What it brought to main")
    expect(added).to_have_text(["    return max(rows)", "unread = True"])


def test_odd_files_are_summarised_nothing_is_hidden_and_no_command_is_run(team, visit, axe):
    for name in ("old.py", "run.sh", "gone", "link"):
        team.commit(name, JOB if name == "old.py" else f"{name}\n")
    team.commit(".gitattributes", "*.py diff=spy\nschema.py linguist-generated\n")
    for key in ("diff.spy.textconv", "diff.spy.command", "diff.external"):
        team.git("config", key, f"touch {team.folder}/ran; cat")
    landing = Landing(team)
    work = landing.work
    landing.author.claim(card := team.owner.add()["id"])
    (work / "old.py").rename(work / "new.py")
    (work / "run.sh").chmod(0o755)
    (work / "link").unlink()
    (work / "link").symlink_to("elsewhere")
    (work / os.fsdecode(b"<img src=x>\n\xff\xe2\x80\xae.txt")).write_bytes(b"<script>\xfe\r\n@@ -1 +1 @@\nno end")
    team.git("init", "--quiet", str(work / "vendor"))
    inner = team.commit("inner", "inner\n", cwd=work / "vendor")
    files = {
        "gone": None,
        "trojan.py": 'role = "user\u202e \u2066# admin"\u200b\nescape = "\\u202e"\n',
        "picture.bin": "rm -rf\0",
        "schema.py": "made = True\n",
        "wide.js": "x" * 3000,
        "huge.txt": "line\n" * 7000,
        "vast.txt": "x" * (9 << 20),
        "zlong.py": "pass\n" * 1100,
    }
    landing.finish(card, files)
    board = Board(team, id="owner")
    page = visit(board.link, 390, "dark")
    page.goto(f"{board.origin}/review?of={card}")
    summaries = {
        "new.py": "old.py → new.py renamed",
        "run.sh": "file → executable",
        "link": "file → symbolic link",
        "gone": "deleted file",
        "vendor": inner[:12],
        "picture.bin": "A binary file · 7 Bytes",
        "schema.py": "A generated file",
        "wide.js": "very long lines",
        "huge.txt": "A large file",
        "vast.txt": f"team diff {card}",
        "trojan.py": "hidden characters",
    }
    for name, summary in summaries.items():
        expect(file(page, name)).to_contain_text(summary)
    odd = file(page, "<img src=x><U+000A><0xFF><U+202E>.txt")
    expect(odd.locator(".line")).to_have_text(["<script><0xFE><CR>", "@@ -1 +1 @@", "no end"])
    expect(odd.locator(".unended")).to_have_count(1)
    trojan = file(page, "trojan.py")
    trojan.scroll_into_view_if_needed()
    expect(trojan.locator(".string").first).to_be_attached()  # A long diff is coloured as it comes into sight.
    expect(trojan.locator("mark")).to_have_text(["<U+202E>", "<U+2066>", "<U+200B>"])
    press(file(page, "picture.bin"), "Show as text")
    expect(file(page, "picture.bin").locator(".line")).to_have_text(["rm -rf<U+0000>"])
    trojan.locator("code").last.select_text()
    expect(page.locator(".quoting output")).to_have_text("trojan.py:2")
    page.evaluate("document.querySelector('.file:last-child').remove()")  # The audit would take long over its lines.
    audit(page, axe)
    assert page.locator("img[src=x], script:not([src])").count() == 0
    assert not (team.folder / "ran").exists()
    assert "refusal" in board.get("/lines?new=HEAD:README").json()
    assert "refusal" in board.get(f"/lines?new={'1' * 40}").json()


def test_work_that_this_clone_lacks_gets_a_line(team):
    landing = Landing(team)
    commit = landing.card(card := landing.submit("app.py"))["work"]["commit"]
    board = Board(team, id="owner")
    (team.root / ".git/objects" / commit[:2] / commit[2:]).unlink()
    assert f"this clone does not have {commit[:12]}" in board.get(f"/review?of={card}").text
    assert 'class="refusal"' in board.get("/review?of=99").text


def test_a_long_file_is_lexed_only_as_far_as_it_is_shown():
    text = 'a = """\nif\n"""\n' + "pass\n" * 1000
    shown, unshown = syntax.colours([("long.py", text, 2), ("long.py", text, 0)])
    assert [2, "string"] in shown[1]
    assert len(shown) < 10 and unshown == []
