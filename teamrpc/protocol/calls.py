"""The method table as Python methods: `assign(card=4, to="api")`. calls.pyi, which is generated, has their types."""

from collections.abc import Callable, Mapping

from teamrpc.protocol.methods import METHODS

Call = Callable[[str, Mapping[str, object]], object]


class Calls:
    """A base for any class that has `call(name, params)`."""

    call: Call

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.rstrip("_") not in METHODS:
            raise AttributeError(name)
        return lambda **params: self.call(name.rstrip("_"), params)


AsyncCalls = Calls


def through(call: Call) -> Calls:
    """The methods, each carried out by `call`."""
    calls = Calls()
    calls.call = call
    return calls
