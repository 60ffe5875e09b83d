"""Loading only the part of the MCP SDK that serves stdio. Each session has a server, and the whole takes 25 MiB more.

This rests on how the SDK's modules import one another, so pyproject.toml allows only the minor version that is tested.
"""

import importlib.util
import sys
from types import ModuleType

import pydantic

# Their `__init__` files import the client, OAuth and the high-level server.
_PACKAGES = ("mcp", "mcp.server")
# The low-level server imports these, and uses them only to serve HTTP.
_HTTP_MODULES = """
    starlette.applications starlette.middleware starlette.middleware.authentication starlette.routing
    mcp.server.auth.middleware.auth_context mcp.server.auth.middleware.bearer_auth mcp.server.auth.provider
    mcp.server.auth.routes mcp.server.auth.settings mcp.server.streamable_http mcp.server.streamable_http_manager
    mcp.server.transport_security
"""


class _LeftOut(ModuleType):
    def __getattr__(self, name: str) -> None:
        """Whatever is imported from it is None."""
        if name.startswith("__"):
            raise AttributeError(name)


def leave_out_the_rest() -> None:
    """Call this before the SDK is imported, in a process that does nothing else with it."""
    pydantic.BaseModel.model_config["defer_build"] = True  # Of its hundreds of types, a session uses a dozen.
    for name in _PACKAGES:
        spec = importlib.util.find_spec(name)
        assert spec
        sys.modules[name] = importlib.util.module_from_spec(spec)
    for name in _HTTP_MODULES.split():
        sys.modules[name] = _LeftOut(name)
