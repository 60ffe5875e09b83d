"""pygls, set up for this server: refusals become errors, params stay as they came, and no thread is started."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from enum import Enum, EnumType
from functools import cached_property
from typing import ParamSpec, Self, TypeVar, cast

import attrs
import cattrs
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, LanguageServerProtocol

from teamrpc import __version__
from teamrpc.protocol import frames
from teamrpc.protocol.frames import RequestId
from teamrpc.protocol.refusal import Refusal
from teamrpc.server.faults import as_refusal

T = TypeVar("T")
P = ParamSpec("P")


def rpc_error(error: Exception) -> JsonRpcException:
    """The exception from which pygls makes the error response that protocol.md describes."""
    refusal = as_refusal(error)
    return JsonRpcException(refusal.message, refusal.code, refusal.as_error()["data"])


def _any_value(value: object, kind: type[Enum]) -> object:
    """LSP's enumerations grow, so the specification has an unknown value kept as it came, and otherwise ignored."""
    return kind(value) if type(value) not in (int, str) or value in list(kind) else value


def _converter() -> cattrs.Converter:
    """LSP's params become lsprotocol's classes. Other params, and all results, pass through untouched."""

    def request(given: Mapping[str, object], _: object) -> JsonRPCRequestMessage:
        return JsonRPCRequestMessage(cast(RequestId, given["id"]), str(given["method"]), "2.0", given.get("params"))

    def notification(given: Mapping[str, object], _: object) -> JsonRPCNotification:
        return JsonRPCNotification(str(given["method"]), "2.0", given.get("params"))

    def response(message: JsonRPCResponseMessage) -> dict[str, object]:
        return {"id": message.id, "jsonrpc": message.jsonrpc, "result": message.result}

    converter = converters.get_converter()
    for kind in types.ALL_TYPES_MAP.values():
        if isinstance(kind, EnumType):
            converter.register_structure_hook(kind, _any_value)
    converter.register_structure_hook(JsonRPCRequestMessage, request)
    converter.register_structure_hook(JsonRPCNotification, notification)
    converter.register_unstructure_hook(JsonRPCResponseMessage, response)
    for outgoing in (JsonRPCNotification, types.PublishDiagnosticsNotification, types.ShowMessageNotification):
        converter.register_unstructure_hook(outgoing, lambda message: attrs.asdict(message, recurse=False))
    return converter


class Reply(Future[object]):
    """The response to a request that may have to wait. pygls sends it at the moment that it is given."""

    on_cancel: Callable[[], None] | None = None
    """Stops the work, and gives the reply."""

    def give(self, outcome: object) -> None:
        """Respond with a result, or with the error for an exception."""
        if isinstance(outcome, Exception):
            self.set_exception(rpc_error(outcome))
        else:
            self.set_result(outcome)

    def cancel(self) -> bool:
        """pygls calls this for `$/cancelRequest`. The handler words the response, since pygls's has no `error.data`."""
        if self.on_cancel and not self.done():
            self.on_cancel()
        return False


class _NoThreads(ThreadPoolExecutor):
    """Calls a handler on the spot, and hands pygls the `Reply` that it returns.

    pygls lets a handler respond later in two ways: as a coroutine, or through its pool's future. A coroutine's response
    goes out some turns of the loop after it is ready, so later messages, a cancel among them, could overtake it.
    """

    def submit(self, handler: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return cast(Future[T], handler(*args, **kwargs))


class _FramingWriter:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    def write(self, data: bytes) -> None:
        self._write(frames.frame(data))

    def close(self) -> None:
        """The pipe stays open until what is queued has been sent."""


class Router(LanguageServer):
    """Handlers are registered through the `on_…` methods, and may raise `Refusal`."""

    def __init__(self, protocol: type[LanguageServerProtocol], write: Callable[[bytes], None]) -> None:
        super().__init__("teamrpc", __version__, protocol_cls=protocol, converter_factory=_converter)
        logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It would log every refusal, with a traceback.
        self.protocol.set_writer(_FramingWriter(write), include_headers=False)
        self.request_methods = {types.INITIALIZE, types.WORKSPACE_EXECUTE_COMMAND}
        self.waiting: dict[RequestId, Reply] = {}
        """The requests that have no response yet."""

    @cached_property
    def thread_pool(self) -> ThreadPoolExecutor:
        return _NoThreads()

    def on_notification(self, method: str, handler: Callable[[Self, T], object]) -> None:
        def handle(ls: Self, params: T) -> object:  # pygls passes the server to a parameter named `ls`.
            try:
                return handler(ls, params)
            except Exception as error:
                raise rpc_error(error) from None

        self.feature(method)(handle)

    def on_request(self, method: str, handler: Callable[[Self, T], object]) -> None:
        """What the handler returns is the result."""
        self.request_methods.add(method)
        self.on_notification(method, handler)

    def on_waiting_request(self, method: str, handler: Callable[[Self, T, Reply], None]) -> None:
        """The handler gives its `Reply` once, now or later."""

        def handle(ls: Self, params: T) -> Reply:
            reply = Reply()
            if (id := ls.protocol.msg_id) is not None:
                ls.waiting[id] = reply
                reply.add_done_callback(lambda _: ls.waiting.pop(id))
            try:
                handler(ls, params, reply)
            except Exception as error:
                reply.give(error)
            return reply

        self.request_methods.add(method)
        self.feature(method)(self.thread()(handle))

    def on_command(self, name: str, handler: Callable[[Self, object], None]) -> None:
        """The handler gets the command's first argument, or None."""

        def handle(ls: LanguageServer, *arguments: object) -> None:
            try:
                handler(self, arguments[0] if arguments else None)
            except Exception as error:
                raise rpc_error(error) from None

        self.command(name)(handle)

    def notify(self, method: str, params: object) -> None:
        self.protocol.notify(method, params)

    def cancel_waiting(self) -> None:
        for reply in list(self.waiting.values()):
            reply.cancel()

    def report_server_error(self, error: Exception, source: object) -> None:
        """Log a bug, where pygls would show the client a message."""
        if not isinstance(error, JsonRpcException | Refusal):
            as_refusal(error)
