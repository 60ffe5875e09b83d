"""The fuzzer's targets pass on their seeds, and on what it has found."""

import pytest

from fuzz.targets import TARGETS

EDIT = b'{"tool_name":"Edit","tool_input":{"file_path":"%b"}}'
FOUND = {
    "paths": [b"loop/../in", b"loop/../out/x", b"a\0", b"loop/\0/a"],
    "hook_input": [EDIT % rb"~\u0000", EDIT % rb"~\ud800", EDIT % rb"a\ud800"],
}


@pytest.mark.parametrize("name", TARGETS)
def test_target(name):
    function, seeds = TARGETS[name]
    for data in [*seeds, *FOUND.get(name, ())]:
        function(data)
