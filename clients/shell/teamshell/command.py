"""One command of the shell."""

from collections.abc import Callable
from functools import cached_property

from teamrpc.protocol.methods import METHODS, load


class Command:
    def __init__(
        self,
        name: str,
        function: str | None,
        summary: str,
        example: str,
        *,
        acts: bool = False,
        fixed_usage: str | None = None,
        exit_when_invalid: int = 2,
    ) -> None:
        self.name = name
        self._function = function
        """As `module:function`, imported on first use. With none, the method of this name is called and printed."""
        self.summary = summary
        self.example = example
        self.acts = acts
        """Whether it changes something without calling a method, so that the shell must refuse it in plan mode."""
        self.fixed_usage = fixed_usage
        """For a command whose error lines scripts depend on."""
        self.exit_when_invalid = exit_when_invalid

    @cached_property
    def function(self) -> Callable[..., int | None] | None:
        """It takes the shell and the params, and may return an exit code."""
        return load(self._function.replace(":", ".")) if self._function else None

    @property
    def params(self) -> type:
        shape: type = self.function.__annotations__["params"] if self.function else METHODS[self.name].params
        return shape
