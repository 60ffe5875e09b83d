"""docs/errors.md lists exactly the ids that the source can refuse with."""

import ast
import re

import pytest

from harness import PROJECT

LISTED = re.findall(r"^\| `([^`]+)` \| \S", (PROJECT / "docs/errors.md").read_text(encoding="utf-8"), re.MULTILINE)
SOURCES = [*PROJECT.glob("teamrpc/**/*.py"), *PROJECT.glob("clients/*/team*/**/*.py")]


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def nodes(tree, owner=None, function=None):
    """Each node, with the class and the function around it."""
    for node in ast.iter_child_nodes(tree):
        yield node, owner, function
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        yield from nodes(node, node if isinstance(node, ast.ClassDef) else owner, node if is_function else function)


class Scan:
    """Follows each refusal's id back to the text that it is made from. A part that is not fixed becomes `*`."""

    def __init__(self, texts):
        self.nodes = [each for text in texts for each in nodes(ast.parse(text))]
        self.calls = [each for each in self.nodes if isinstance(each[0], ast.Call)]

    def ids(self):
        found = self.passed_to("Refusal", 0, "id")
        if "*.*" in found:  # A source's fault is stored, and is later refused with as `<command>.<its id>`.
            found = found - {"*.*"} | {f"*.{id}" for id in self.stored_faults()}
        return found

    def stored_faults(self):
        for node, *around in self.nodes:
            keys = [getattr(key, "value", None) for key in node.keys] if isinstance(node, ast.Dict) else []
            if keys[:3] == ["id", "message", "remedies"]:
                yield from self.values(node.values[0], *around)

    def passed_to(self, name, position, keyword):
        """What a function or class is given for one parameter, also through subclasses."""
        heirs = [node for node, *_ in self.nodes if name in map(last_name, getattr(node, "bases", ()))]
        found = set()
        for heir in heirs:
            if not any(getattr(each, "name", None) == "__init__" for each in heir.body):
                found |= self.passed_to(heir.name, position, keyword)
        for call, owner, function in self.calls:
            if last_name(call.func) == name or (last_name(call.func) == "__init__" and owner in heirs):
                given = call.args[position : position + 1] or [k.value for k in call.keywords if k.arg == keyword]
                found.update(*(self.values(each, owner, function) for each in given))
        return found

    def values(self, node, owner, function):
        match node:
            case ast.Constant():
                return {node.value}
            case ast.JoinedStr():
                return {"".join(part.value if isinstance(part, ast.Constant) else "*" for part in node.values)}
            case ast.IfExp():
                return self.values(node.body, owner, function) | self.values(node.orelse, owner, function)
            case ast.Attribute(attr="id"):
                return set()  # Another refusal's, passed on.
            case ast.Name() if function and node.id in (names := [each.arg for each in function.args.args]):
                defaults = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
                position = names.index(node.id) - (names[0] == "self")
                found = self.passed_to(owner.name if function.name == "__init__" else function.name, position, node.id)
                return found | (self.values(defaults[node.id], None, None) if node.id in defaults else set())
        pytest.fail(f"write the id out where it is raised: `{ast.unparse(node)}`, in {function and function.name}")


@pytest.fixture(scope="module")
def raised():
    found = Scan(path.read_text(encoding="utf-8") for path in SOURCES).ids()
    # `Refusal.from_error` picks its class as it runs, so the scan does not see that one.
    return {re.sub(r".*\.invocation", "*.invocation", id) for id in found} | {"server.error"}


def test_every_id_that_is_raised_is_listed(raised):
    assert not (lacking := sorted(raised - set(LISTED))), "add to docs/errors.md:\n" + "".join(
        f"| `{id}` | … |\n" for id in lacking
    )


def test_every_id_that_is_listed_is_raised_and_is_listed_once(raised):
    assert sorted(id for id in LISTED if id not in raised or LISTED.count(id) > 1) == []


def test_the_scan_follows_subclasses_and_helpers():
    source = """
class Invalid(Refusal): pass
class Busy(Invalid):
    def __init__(self): super().__init__("a.busy", "")
def fault(why, id="a.default"): return Invalid(id, why)
fault("", "a.given"), Refusal(f"{command}.late" if late else "a.early", ""), other("not.this")
"""
    assert Scan([source]).ids() == {"a.busy", "a.default", "a.given", "*.late", "a.early"}
