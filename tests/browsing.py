"""The Team page as a process, and Chromium to look at it."""

import os
import tempfile
from contextlib import contextmanager
from unittest import mock

import httpx
from playwright.sync_api import expect, sync_playwright

from harness import PATIENCE, TEAM, program

expect.set_options(timeout=PATIENCE * 1000)


class Board:
    """A running `team board`, or `team demo --board`."""

    def __init__(self, team, id=None, port=0, env=None, command=("board",)):
        self.process = team.spawn([TEAM, *command, "--no-open", "--port", str(port)], id=id, env=env)
        self.link = self.process.stdout.readline().decode().strip()
        assert self.link, self.process.stderr.read().decode()
        self.url = httpx.URL(self.link)
        self.origin = f"http://127.0.0.1:{self.url.port}"
        self._cookies = None

    def request(self, method, path, **options):
        # There is no TLS, and loading the certificates would take longer than the request.
        return httpx.request(method, self.origin + path, timeout=PATIENCE, trust_env=False, verify=False, **options)

    @property
    def cookies(self):
        self._cookies = self._cookies or dict(self.request("GET", self.url.raw_path.decode()).cookies)
        return self._cookies

    def get(self, path="/"):
        return self.request("GET", path, cookies=self.cookies)

    def act(self, method, **fields):
        headers = {"Origin": self.origin}
        return self.request("POST", f"/actions/{method}", json=fields, cookies=self.cookies, headers=headers).json()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)


@contextmanager
def chromium():
    """It has a home of its own, none of this environment, and no way to resolve a name."""
    path = program("chromium")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with mock.patch.dict(os.environ, {"PATH": os.environ["PATH"], "HOME": home}, clear=True):
            playwright = sync_playwright().start()
        try:
            offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            yield playwright.chromium.launch(executable_path=path, args=[offline])
        finally:
            playwright.stop()


def await_live(page):
    expect(page.locator("body")).to_have_attribute("data-connection", "live")


def check_layout(page):
    page.wait_for_load_state()  # The text is there before its styles are.
    too_wide = """[document.documentElement, ...document.querySelectorAll("dialog[open]")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.nodeName)"""
    assert page.evaluate(too_wide) == []


def row(page, text):
    return page.locator(".ask").filter(has=page.locator(".subject", has_text=text))


def press(place, label):
    place.get_by_role("button", name=label, exact=True).click()


def act(place, label, **fields):
    """Open a form by its button, fill it in by its labels, send it, and wait for it to close."""
    press(place, label)
    form = place.page.locator("form.action:visible")
    for name, value in fields.items():
        field = form.locator(f"[name={name}]")
        field.select_option(value) if name == "to" else field.fill(value)
    check_layout(place.page)
    form.locator("[type=submit]").click()
    expect(form).to_have_count(0)


def audit(page, axe):
    check_layout(page)
    if not page.evaluate("'axe' in window"):
        page.evaluate(axe)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
    grave = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], [node["html"] for node in each["nodes"]][:3]) for each in grave] == []
