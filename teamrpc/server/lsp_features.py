"""The handlers of the standard LSP features. pygls works out the server's capabilities from what is registered here.

Each handler imports its feature's file when it is first called, so that an agent's server loads none of them.
"""

from functools import partial

from lsprotocol import types

from teamrpc.server.routing import Reply
from teamrpc.server.server import TeamServer


def register(server: TeamServer) -> None:
    # The editor keeps the documents' text (editor/text.py says why), so pygls need not keep a copy.
    for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
        del server.protocol.fm.builtin_features[method]
    server.on_notification(types.TEXT_DOCUMENT_DID_OPEN, _did_open)
    server.on_notification(types.TEXT_DOCUMENT_DID_CHANGE, _did_change)
    server.on_notification(types.TEXT_DOCUMENT_DID_SAVE, _did_save)
    server.on_notification(types.TEXT_DOCUMENT_DID_CLOSE, _did_close)

    server.on_waiting_request(types.TEXT_DOCUMENT_COMPLETION, _completion)
    server.on_waiting_request(types.TEXT_DOCUMENT_HOVER, _hover)
    server.on_waiting_request(types.TEXT_DOCUMENT_DEFINITION, _definition)
    server.on_waiting_request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _symbols)
    server.on_waiting_request(types.TEXT_DOCUMENT_INLAY_HINT, _inlay_hints)
    server.on_waiting_request(types.TEXT_DOCUMENT_CODE_LENS, _code_lenses)
    server.on_waiting_request(types.TEXT_DOCUMENT_CODE_ACTION, _code_actions)

    for name in ("board", "inbox", "ack"):
        server.on_command(f"team.{name}", partial(_command, name))


def _did_open(server: TeamServer, params: types.DidOpenTextDocumentParams) -> None:
    server.require_editor().open(params.text_document)


def _did_change(server: TeamServer, params: types.DidChangeTextDocumentParams) -> None:
    server.require_editor().change(params.text_document, params.content_changes)


def _did_save(server: TeamServer, params: types.DidSaveTextDocumentParams) -> None:
    server.require_editor().save(params.text_document.uri)


def _did_close(server: TeamServer, params: types.DidCloseTextDocumentParams) -> None:
    server.require_editor().close(params.text_document.uri)


def _completion(server: TeamServer, params: types.CompletionParams, reply: Reply) -> None:
    from teamrpc.server.editor.completion import complete

    server.require_editor().requests.answer_while_typing(complete, params, reply)


def _hover(server: TeamServer, params: types.HoverParams, reply: Reply) -> None:
    from teamrpc.server.editor.hover import hover

    server.require_editor().requests.answer(hover, params, reply)


def _definition(server: TeamServer, params: types.DefinitionParams, reply: Reply) -> None:
    from teamrpc.server.editor.definition import definition

    server.require_editor().requests.answer(definition, params, reply)


def _symbols(server: TeamServer, params: types.DocumentSymbolParams, reply: Reply) -> None:
    from teamrpc.server.editor.symbols import symbols

    server.require_editor().requests.answer(symbols, params, reply)


def _inlay_hints(server: TeamServer, params: types.InlayHintParams, reply: Reply) -> None:
    from teamrpc.server.editor.hints import inlay_hints

    server.require_editor().requests.answer(inlay_hints, params, reply)


def _code_lenses(server: TeamServer, params: types.CodeLensParams, reply: Reply) -> None:
    from teamrpc.server.editor.hints import code_lenses

    server.require_editor().requests.answer(code_lenses, params, reply)


def _code_actions(server: TeamServer, params: types.CodeActionParams, reply: Reply) -> None:
    from teamrpc.server.editor.actions import code_actions

    server.require_editor().requests.answer(code_actions, params, reply)


def _command(name: str, server: TeamServer, argument: object) -> None:
    from teamrpc.server.editor.commands import execute

    execute(server.require_editor(), name, argument)
