"""Where a tracker's token comes from."""

from collections.abc import Mapping

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.workspace.environment import TOKEN_VARIABLES

_SERVICE = "teamrpc"


def find(source: str, service: str | None, environ: Mapping[str, str]) -> tuple[str, str]:
    """The token, and where it was found."""
    candidates = [(environ.get(name, "").strip(), name) for name in TOKEN_VARIABLES[source]]
    token, origin = next((each for each in candidates if each[0]), None) or _from_keyring(source, service or _SERVICE)
    if not (token.isascii() and token.isprintable()):
        raise Refusal("broker.token", f"the token in {origin} has a character that no token has", "copy it again")
    return token, origin


def _from_keyring(source: str, service: str) -> tuple[str, str]:
    import shlex

    # The team file may name the service but never the account, so it cannot pick a secret kept for something else.
    try:
        import keyring

        token, why = (keyring.get_password(service, source) or "").strip(), "has none"
    except Exception as error:  # Its backends raise their own libraries' errors, whose text could hold anything.
        token, why = "", f"is locked or not installed ({type(error).__name__})"
    if not token:
        message = f"there is no token: {' or '.join(TOKEN_VARIABLES[source])} is not set, and the system keyring {why}"
        export, save = f"export {TOKEN_VARIABLES[source][0]}=…", f"keyring set {shlex.quote(service)} {source}"
        raise Refusal("broker.token", message, run(export), run(save))
    return token, "the system keyring"
