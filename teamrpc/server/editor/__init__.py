"""The team in any editor, by standard LSP. Only this file is loaded until a client acts as an editor."""

from typing import Any

# Each request with its feature's file and function, and the capability that announces it.
FEATURES: dict[str, tuple[str, str, Any]] = {
    "textDocument/completion": ("completion.complete", "completionProvider", {}),
    "textDocument/hover": ("hover.hover", "hoverProvider", True),
    "textDocument/definition": ("definition.define", "definitionProvider", True),
    "textDocument/documentSymbol": ("symbols.of_document", "documentSymbolProvider", True),
    "textDocument/inlayHint": ("hints.inlay_hints", "inlayHintProvider", True),
    "textDocument/codeLens": ("hints.code_lenses", "codeLensProvider", {}),
    "textDocument/codeAction": ("actions.offer_actions", "codeActionProvider", True),
}
COMMANDS = {f"team.{name}": name for name in ("claim", "assign", "offer", "reclaim", "show", "inbox", "ack")}

CAPABILITIES = {
    **{capability: options for _, capability, options in FEATURES.values()},
    "executeCommandProvider": {"commands": list(COMMANDS)},
    "textDocumentSync": {"openClose": True, "change": 2, "save": True},
}
