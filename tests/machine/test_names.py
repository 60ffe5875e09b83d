"""Rules, queries, moves and remedies are named by text, which mypy cannot check. Each name must resolve."""

import ast
import graphlib
import inspect
import re

import pytest

from harness import PROJECT
from teamrpc.board.cards.moves import MOVES
from teamrpc.engine import dispatch
from teamrpc.protocol.methods import ACTIONS, METHODS
from teamrpc.protocol.params import fields
from teamshell.catalog import COMMANDS
from teamshell.render.wording import WORDINGS

SOURCE = {
    path: ast.parse(path.read_text(encoding="utf-8"))
    for pattern in ("teamrpc/**/*.py", "clients/*/team*/**/*.py")
    for path in PROJECT.glob(pattern)
}
QUERIES = {
    f"{path.stem}.{name}"
    for path in PROJECT.glob("teamrpc/store/sql/*.sql")
    for name in re.findall(r"-- name: (\w+)", path.read_text(encoding="utf-8"))
}


def calls(*names):
    for tree in SOURCE.values():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in names:
                yield node


def texts(*nodes):
    return [each.value for node in nodes for each in ast.walk(node) if isinstance(getattr(each, "value", None), str)]


@pytest.mark.parametrize("name", METHODS)
def test_a_methods_rule_exists_and_has_the_tables_types(name):
    def declared(rule):
        hints = inspect.get_annotations(dispatch.rule(rule))
        return hints["params"], hints["return"].removeprefix("results.")

    method = METHODS[name]
    assert declared(method.rule) == (method.params.__name__, method.result.__name__)
    if method.wait:
        assert declared(method.wait.until) == (method.params.__name__, f"{method.result.__name__} | None")
    if method.lighter:
        assert METHODS[method.lighter].params is method.params
    assert all(field.meaning for field in fields(method.params).values())


def test_every_query_that_is_named_exists():
    readers = (
        "row",
        "rows",
        "rows_of_each",
        "values",
        "prefetch",
        "statement",
        "select",
        "_select",
        "_find",
        "_listed",
    )
    on_store = [node for node in calls("run") if "store" in ast.unparse(node.func)]
    named = {
        text for node in [*calls(*readers), *on_store] for text in texts(*node.args) if re.fullmatch(r"\w+\.\w+", text)
    }
    assert len(named) > 60
    assert named - QUERIES == set()


def test_every_query_is_used():
    named = set(texts(*SOURCE.values()))
    # These two subjects' names are put together at run time.
    assert {query for query in QUERIES - named if not query.startswith(("whole.", "postgres."))} == set()
    assert {
        query for query in QUERIES if query.startswith("postgres.") and query.partition(".")[2] not in named
    } == set()


def test_every_move_that_is_named_exists_and_every_move_is_made():
    makers = calls("move", "take", "close", "return_to_backlog", "_send_back")
    named = {
        text
        for node in makers
        if len(node.args) > 2 and "tx" in ast.unparse(node.args[0])
        for text in texts(node.args[2])
    }
    assert named == set(MOVES)
    asked = {text for node in calls("require") if "moves" in ast.unparse(node.func) for text in texts(node.args[1])}
    assert asked == {move.action for move in MOVES.values()} - {None}
    assert asked <= set(METHODS)


def test_every_remedy_names_a_method_and_params_that_it_takes():
    remedies = [
        node for node in calls("call", "call_in_shell") if isinstance(node.func, ast.Name) and texts(*node.args)
    ]
    assert len(remedies) > 50
    for node in remedies:
        given = {keyword.arg for keyword in node.keywords} - {None}
        assert given <= set(fields(METHODS[node.args[0].value].params)), ast.unparse(node)


@pytest.mark.parametrize("name", ACTIONS)
def test_an_actions_wording_takes_its_result(name):
    worded = inspect.get_annotations(WORDINGS[name])["result"].removeprefix("results.")
    assert worded == METHODS[METHODS[name].lighter or name].result.__name__


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_function_exists_and_explains_its_fields(name):
    assert all(field.meaning for field in fields(COMMANDS[name].params).values())


def test_imports_by_name_close_no_cycle():
    """import-linter sees every import statement, but not the modules that the two tables name."""
    grimp = pytest.importorskip("grimp", reason="import-linter is not installed")
    graph = grimp.build_graph("teamrpc", "teamclient", "teamshell", "teampage", "teamagents", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports["teamrpc.engine.dispatch"] |= {dispatch.rule(method.rule).__module__ for method in METHODS.values()}
    imports["teamshell.catalog"] |= {each.function.__module__ for each in COMMANDS.values() if each.function}
    imports["teamrpc.protocol.methods"] |= {method.params.__module__ for method in METHODS.values()}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_only_the_table_of_moves_takes_a_card_to_another_lane():
    lane_changers = {
        path.name
        for path, tree in SOURCE.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("cards.change", "cards.write") and node.args[2:]
    }
    assert lane_changers == {"moves.py"}
