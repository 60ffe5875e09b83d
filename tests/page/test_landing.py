"""The Landing tab follows a real lander."""

import yaml
from playwright.sync_api import expect

from browsing import Board, audit
from landing import Landing


def test_the_queue_is_followed_from_done_to_landed(team, visit, axe, card):
    team.commit(".gitattributes", "shared merge=spy\n")
    team.commit("shared", "shared\n")
    team.git("config", "merge.spy.driver", f"touch {team.folder}/ran; false")
    landing = Landing(team)
    landing.author.claim(card)
    landing.finish(card, {"shared": "one\n"})
    rival = landing.submit({"shared": "other\n"}, "Rival")
    page = visit(Board(team, id="owner").link)
    page.keyboard.press("l")
    expect(page.locator(".lander code")).to_have_text("team land --watch")
    expect(page.locator("#queued .reason")).to_have_text(["no lander is running"] * 2)
    expect(page.locator("#overlaps .entry")).to_contain_text(f"conflicts with #{rival} Rival shared")
    assert not (team.folder / "ran").exists()

    source = yaml.safe_load((team.root / ".agents/team.yaml").read_text()).get("tasks", {})
    team.configure(tasks={**source, "verify": 'sh "$HOME/verify"'})
    (landing.home / "broken").touch()
    landing.land(card)
    expect(page.locator(".fault")).to_contain_text("main is red")
    expect(page.locator(".fault pre")).to_contain_text("the machine is broken")
    expect(page.locator("#queued .reason").first).to_have_text("main is red")
    audit(page, axe)

    (landing.home / "broken").unlink()
    (landing.home / "verify").write_text('while grep -q one shared && ! test -e "$HOME/go"; do sleep 0.05; done')
    lander = landing.start(card, rival)
    expect(page.locator(".lander")).to_contain_text("A lander is running")
    expect(page.locator("#checking")).to_contain_text("Split")
    expect(page.locator(".running b")).to_contain_text("for ")
    expect(page.locator("#queued")).not_to_contain_text("Split")
    (landing.home / "go").touch()
    expect(page.locator("#landed .subject")).to_have_text([f"#{card} Split"])
    expect(page.locator("#returned pre")).to_have_text("shared")
    assert lander.wait() == 0
    page.set_viewport_size({"width": 390, "height": 900})
    page.emulate_media(color_scheme="dark")
    audit(page, axe)
    page.locator("#returned .work-link").click()
    expect(page.locator(".last-check")).to_contain_text("It conflicts with main")
    expect(page.locator(".line.added")).to_have_text(["other"])
