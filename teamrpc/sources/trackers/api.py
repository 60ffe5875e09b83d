"""Requests to a tracker: to one host only, within its rate limits, and with each failure put into words."""

import ipaddress
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TypedDict, Unpack

import httpx

from teamrpc import __version__
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import span

_LARGEST_REPLY = 64 * 1024 * 1024
_MOST_REDIRECTS = 5
_RETRY_DELAYS = (0.2, 1.0)
_LONGEST_LIMIT = 3600.0
WILL_RETRY = "the broker tries again by itself"


class Fault(Refusal):
    """A request that failed."""

    def __init__(self, message: str, repair: str = WILL_RETRY) -> None:
        super().__init__("broker.read", message, repair)


class TransientFault(Fault):
    """The same request may well work in a moment."""


class PermanentFault(Fault):
    """What the request is about is gone, or will never accept it."""


class Unauthorized(Fault):
    """The token itself is not accepted."""


class Forbidden(Fault):
    """The token is good, but may not do this."""


class RateLimited(Fault):
    def __init__(self, service: str, wait: float) -> None:
        super().__init__(
            f"{service}'s rate limit is reached for {span(wait + 0.99)}",
            "the broker waits that long; if it recurs, lengthen tasks.cadence",
        )
        self.wait = wait


class RequestOptions(TypedDict):
    headers: dict[str, str]
    json: object


@dataclass
class Reply:
    status: int
    headers: httpx.Headers
    body: object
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
    raise Refusal("broker.address", message, run("export TEAM_TRACKER_URL=https://HOST/api/v3"))


def _is_local(host: str) -> bool:
    return host == "localhost" or ipaddress.ip_address(host).is_loopback


class Api:
    """`on_rate_limit` is given each rate limit that a request meets, and either waits it out or raises it."""

    def __init__(
        self,
        service: str,
        url: httpx.URL,
        token: str,
        token_origin: str,
        timeout: float,
        on_rate_limit: Callable[[RateLimited], None],
    ) -> None:
        self.service, self.url, self.token = service, url, token
        self.requests = 0
        self._token_origin, self._timeout, self._on_rate_limit = token_origin, timeout, on_rate_limit
        self._not_before = 0.0
        self._limits_in_a_row = 0
        headers = {"User-Agent": f"teamrpc/{__version__}"}
        try:
            # A proxy would read a plain request, token and all.
            self._client = httpx.Client(headers=headers, timeout=timeout, trust_env=url.scheme == "https")
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            message = f"the proxy or certificate settings cannot be used: {self.quote(error)}"
            raise Refusal("broker.network", message, "check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE") from None

    def close(self) -> None:
        self._client.close()

    def request(
        self, method: str, url: str, check: Callable[[Reply], None], repeatable: bool, **options: Unpack[RequestOptions]
    ) -> Reply:
        """Send a request, and return its reply once `check` accepts it. Only a `repeatable` one is retried."""
        delays = list(_RETRY_DELAYS if repeatable else ())
        while True:
            try:
                if (wait := self._not_before - time.monotonic()) > 0:
                    raise RateLimited(self.service, wait)
                reply = self._send_following_redirects(method, url, options)
                with self.parsing_reply():
                    check(reply)
                self._limits_in_a_row = 0
                return reply
            except RateLimited as limit:
                self._on_rate_limit(limit)
            except TransientFault:
                if not delays:
                    raise
                time.sleep(delays.pop(0))

    def _send_following_redirects(self, method: str, address: str, options: RequestOptions) -> Reply:
        url = self.url
        for _ in range(_MOST_REDIRECTS):
            with self.parsing_reply():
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

    def _send(self, method: str, url: httpx.URL, options: RequestOptions) -> Reply:
        self.requests += 1
        deadline, data = time.monotonic() + self._timeout, bytearray()
        try:
            with self._client.stream(method, url, **options) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > _LARGEST_REPLY:
                        raise Fault(f"{self.service}'s reply is over 64 MiB", "check TEAM_TRACKER_URL")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            message = f"{self.service} timed out after {self._timeout:g}s"
            raise TransientFault(message, f"check the network, or give a longer --patience; {WILL_RETRY}") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            message = f"{self.service} cannot be reached at {url.host}: {self.quote(error)}"
            raise TransientFault(message, f"check the network and TEAM_TRACKER_URL; {WILL_RETRY}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TransientFault(f"{self.service}'s reply was cut short: {self.quote(error)}") from None
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        try:
            at = parsedate_to_datetime(response.headers.get("date", "")).timestamp()
        except ValueError:
            at = time.time()
        return Reply(response.status_code, response.headers, body, response.links.get("next", {}).get("url"), at)

    def quote(self, detail: object) -> str:
        """Quote a message from the service or a library, less the token, which either may repeat."""
        return quoted(str(detail).replace(self.token, "[token]"), 200)

    @contextmanager
    def parsing_reply(self) -> Iterator[None]:
        """Turn the errors that come of reading a reply with an unexpected shape into a `Fault`."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, httpx.InvalidURL) as error:
            message = f"{self.service}'s reply does not have the documented form: {self.quote(repr(error))}"
            raise Fault(message, "check TEAM_TRACKER_URL") from None

    def pause_requests(self, wait: float) -> None:
        self._not_before = time.monotonic() + min(max(wait, 1), _LONGEST_LIMIT)

    def rate_limited(self, reply: Reply, resets_in: float | None) -> RateLimited:
        """Wait as long as the service says; if it does not say, a minute, and twice as long each time."""
        named = [wait for wait in (reply.number("retry-after"), resets_in) if wait is not None]
        self.pause_requests(max(named, default=60 * 2 ** min(self._limits_in_a_row, 6)))
        self._limits_in_a_row += 1
        return RateLimited(self.service, self._not_before - time.monotonic())

    def unauthorized(self, detail: str) -> Fault:
        return Unauthorized(
            f"{self.service} does not accept the token in {self._token_origin} ({detail})",
            "make a new token, and start `team broker` again with it",
        )

    def check_common_failures(self, reply: Reply, detail: str) -> None:
        """Raise for the failures that mean the same at every service."""
        if reply.status == 401:
            raise self.unauthorized(detail)
        if reply.status >= 500:
            raise TransientFault(f"{self.service} has a fault of its own ({detail})")
        if reply.status >= 300:
            raise Fault(f"{self.service} refused the request ({detail})", "check TEAM_TRACKER_URL")
        if reply.body is None:
            message = f"{self.service}'s reply was cut short, or is not JSON"
            raise TransientFault(message, f"if it lasts, check TEAM_TRACKER_URL; {WILL_RETRY}")

    def empty_page(self) -> Fault:
        return Fault(f"{self.service} sent an empty page where there should be issues, so nothing was removed")
