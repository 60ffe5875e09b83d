"""Cycles among blockers. The board and an editor's diagnostics find and word them in the same way."""

_LONGEST_SHOWN = 12


def describe(cycle: list[str]) -> str:
    ids = [f"#{id}" for id in cycle]
    return " → ".join(ids if len(ids) <= _LONGEST_SHOWN else [*ids[: _LONGEST_SHOWN - 1], "…", ids[-1]])


def find(graph: dict[str, list[str]]) -> dict[str, list[str]]:
    """For each cycle, one of its cards and the path from it back to itself. A long path has its middle left out."""
    found: dict[str, list[str]] = {}
    finished: set[str] = set()
    graph = {id: sorted(graph[id]) for id in sorted(graph)}  # the same card, however the edges were stored
    for start in graph:
        path, depth_of, untried = [start], {start: 0}, [iter(graph[start])]
        while path and start not in finished:
            step = next(untried[-1], None)
            if step is None:
                untried.pop()
                del depth_of[path[-1]]
                finished.add(path.pop())
            elif step in depth_of:
                found.setdefault(step, [*path[depth_of[step] : depth_of[step] + _LONGEST_SHOWN], step])
            elif step in graph and step not in finished:
                depth_of[step] = len(path)
                path.append(step)
                untried.append(iter(graph[step]))
    return found
