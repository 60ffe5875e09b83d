"""The environment of the processes that teamrpc starts."""

from collections.abc import Mapping

TOKEN_VARIABLES = {"github": ("GH_TOKEN", "GITHUB_TOKEN"), "linear": ("LINEAR_API_KEY",)}


def without_tokens(environ: Mapping[str, str], source: str | None) -> dict[str, str]:
    """The environment for a seat or a command of a team whose tasks come from `source`."""
    return {name: value for name, value in environ.items() if name not in TOKEN_VARIABLES.get(source or "", ())}
