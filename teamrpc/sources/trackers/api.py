"""Requests to a tracker: to one host only, within its rate limits, and with each failure put into words."""

import ipaddress
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from teamrpc import __version__
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import span

_LARGEST_REPLY = 64 * 1024 * 1024
_MOST_REDIRECTS = 5
_RETRY_DELAYS = (0.2, 1.0)
_LONGEST_LIMIT = 3600.0
AGAIN = "the broker tries again by itself"


class Fault(Refusal):
    """A request that failed."""

    def __init__(self, message: str, repair: str = AGAIN) -> None:
        super().__init__("broker.read", message, repair)


class Passing(Fault):
    """The same request may well work in a moment."""


class Hopeless(Fault):
    """What the request is about is gone, or will never accept it."""


class Limited(Fault):
    def __init__(self, service: str, wait: float) -> None:
        super().__init__(
            f"{service}'s rate limit is reached for {span(wait + 0.99)}",
            "the broker waits that long; if it recurs, lengthen tasks.cadence",
        )
        self.wait = wait


@dataclass
class Reply:
    status: int
    headers: httpx.Headers
    body: Any
    """None if it was not JSON."""
    next: str | None
    at: float
    """By the service's clock, which is the one that its timestamps and limits go by."""

    def number(self, header: str) -> float | None:
        text = self.headers.get(header, "")
        return float(text) if text.isascii() and text.isdigit() else None


def address(environ: Mapping[str, str], default: str) -> httpx.URL:
    try:
        url = httpx.URL(environ.get("TEAM_TRACKER_URL", "").strip() or default)
        if url.host and not url.userinfo and (url.scheme == "https" or (url.scheme == "http" and _is_local(url.host))):
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    message = "TEAM_TRACKER_URL must be an https address with no password in it (or http on this machine)"
    raise Refusal("broker.address", message, "export TEAM_TRACKER_URL=https://HOST/api/v3")


def _is_local(host: str) -> bool:
    return host == "localhost" or ipaddress.ip_address(host).is_loopback


class Api:
    """`sit_out` is given each rate limit that a request meets, and either waits it out or raises it."""

    def __init__(
        self, service: str, url: httpx.URL, token: str, place: str, patience: float, sit_out: Callable[[Limited], None]
    ) -> None:
        self.service, self.url, self.token = service, url, token
        self.requests = 0
        self._place, self._patience, self._sit_out = place, patience, sit_out
        self._not_before = 0.0
        self._limits_in_a_row = 0
        headers = {"User-Agent": f"teamrpc/{__version__}"}
        try:
            # A proxy would read a plain request, token and all.
            self._client = httpx.Client(headers=headers, timeout=patience, trust_env=url.scheme == "https")
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            message = f"the proxy or certificate settings cannot be used: {self.quote(error)}"
            raise Refusal("broker.network", message, "check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE") from None

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, judge: Callable[[Reply], None], repeatable: bool, **options: Any) -> Reply:
        """A reply that `judge` has let pass. A write that may have arrived is never sent again from here."""
        delays = list(_RETRY_DELAYS if repeatable else ())
        while True:
            try:
                if (wait := self._not_before - time.monotonic()) > 0:
                    raise Limited(self.service, wait)
                reply = self._follow(method, url, options)
                with self.expecting():
                    judge(reply)
                self._limits_in_a_row = 0
                return reply
            except Limited as limit:
                self._sit_out(limit)
            except Passing:
                if not delays:
                    raise
                time.sleep(delays.pop(0))

    def _follow(self, method: str, address: str, options: dict[str, Any]) -> Reply:
        url = self.url
        for _ in range(_MOST_REDIRECTS):
            with self.expecting():
                url = url.join(address)
            if (url.scheme, url.netloc, url.userinfo) != (self.url.scheme, self.url.netloc, b""):
                raise Fault(
                    f"{self.service} points to another host, {self.quote(f'{url.scheme}://{url.netloc.decode()}')}, "
                    "which does not get the token",
                    "if the API has moved there, set TEAM_TRACKER_URL",
                )
            reply = self._send(method, url, options)
            if reply.status not in ((301, 302, 303, 307, 308) if method == "GET" else (307, 308)):
                return reply
            address = reply.headers.get("location", "")
        raise Fault(f"{self.service} redirects without end", "check TEAM_TRACKER_URL")

    def _send(self, method: str, url: httpx.URL, options: dict[str, Any]) -> Reply:
        self.requests += 1
        deadline, data = time.monotonic() + self._patience, bytearray()
        try:
            with self._client.stream(method, url, **options) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > _LARGEST_REPLY:
                        raise Fault(f"{self.service}'s reply is over 64 MiB", "check TEAM_TRACKER_URL")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            message = f"{self.service} timed out after {self._patience:g}s"
            raise Passing(message, f"check the network, or give a longer --patience; {AGAIN}") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            message = f"{self.service} cannot be reached at {url.host}: {self.quote(error)}"
            raise Passing(message, f"check the network and TEAM_TRACKER_URL; {AGAIN}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Passing(f"{self.service}'s reply was cut short: {self.quote(error)}") from None
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        try:
            at = parsedate_to_datetime(response.headers.get("date", "")).timestamp()
        except ValueError:
            at = time.time()
        return Reply(response.status_code, response.headers, body, response.links.get("next", {}).get("url"), at)

    def quote(self, said: object) -> str:
        """What a service or a library said, fit for a log: either may repeat the request."""
        return quoted(str(said).replace(self.token, "[token]"), 200)

    @contextmanager
    def expecting(self) -> Iterator[None]:
        """Around code that takes a reply apart."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, httpx.InvalidURL) as error:
            message = f"{self.service}'s reply does not have the documented form: {self.quote(repr(error))}"
            raise Fault(message, "check TEAM_TRACKER_URL") from None

    def hold_off(self, wait: float) -> None:
        self._not_before = time.monotonic() + min(max(wait, 1), _LONGEST_LIMIT)

    def limited(self, reply: Reply, resets_in: float | None) -> Limited:
        """Wait as long as the service says; if it does not say, a minute, and twice as long each time."""
        named = [wait for wait in (reply.number("retry-after"), resets_in) if wait is not None]
        self.hold_off(max(named, default=60 * 2 ** min(self._limits_in_a_row, 6)))
        self._limits_in_a_row += 1
        return Limited(self.service, self._not_before - time.monotonic())

    def unauthorized(self, said: str) -> Fault:
        return Fault(
            f"{self.service} does not accept the token in {self._place} ({said})",
            "make a new token, and start `team broker` again with it",
        )

    def refuse_unusable(self, reply: Reply, said: str) -> None:
        """The failures that mean the same at every service."""
        if reply.status == 401:
            raise self.unauthorized(said)
        if reply.status >= 500:
            raise Passing(f"{self.service} has a fault of its own ({said})")
        if reply.status >= 300:
            raise Fault(f"{self.service} refused the request ({said})", "check TEAM_TRACKER_URL")
        if reply.body is None:
            message = f"{self.service}'s reply was cut short, or is not JSON"
            raise Passing(message, f"if it lasts, check TEAM_TRACKER_URL; {AGAIN}")

    def empty_page(self) -> Fault:
        return Fault(f"{self.service} sent an empty page where there should be issues, so nothing was removed")
