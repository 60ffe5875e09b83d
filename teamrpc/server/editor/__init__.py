"""The team in any editor, by standard LSP. None of this is loaded until a client acts as an editor."""
