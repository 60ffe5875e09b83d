"""The stdio server. Only this package knows pygls and LSP."""
