"""What must hold of each of our parsers, whatever it is given."""

from teamrpc.sources.files.rereading import reread
from teamrpc.sources.files.task_file import TaskFile
from teamrpc.sources.files.yaml_nodes import Problem

# Pieces of task files, chosen to make a dash at the start of a line something other than the start of a record.
FRAGMENTS = [
    text.encode()
    for text in (
        *(f"- id: {id}\n  title: {id.upper()}\n" for id in "abcdef"),
        *(
            "- {id: g, title: G}\n",
            "-\n  id: h\n  title: H\n",
            "- # i\n  id: i\n  title: I\n",
            "-   {id: j, title: J}\n",
        ),
        *('- {id: q, title: "x\n', '- y"}\n', "  description: 'x\n", "- y'\n", "  description: |+\n", "    - text\n"),
        *("- &k {id: k, title: &t K}\n", "- {<<: *k, id: l}\n", "- id: m\n  title: *t\n", "- {id: n, title: &t N}\n"),
        *("-\t*k\n", "  priority: 1\n", "  needs:\n", "  - gpu\n", "  milestone: x #1\n", "- title: No id\n"),
        *("-\n", "\n", "# comment\n", "---\n", "...\n", "[\n", "]\n", "\r", "# \u2028\n", "\ufeff", "  "),
    )
]


def _outcome(read, earlier):
    try:
        parsed = read()
    except Problem as problem:
        return problem.located("file")
    found = [(id, parsed.lines[id], {**(it or earlier[id]), "digest": None}) for id, it in parsed.records.items()]
    return found, parsed.count, [problem.located("file") for problem in parsed.problems]


def rereading_agrees(before, after):
    try:
        earlier = reread(before, {}).records
    except Problem:
        earlier = {}
    known = {record["digest"]: id for id, record in earlier.items() if "digest" in record}
    assert _outcome(lambda: reread(after, known), earlier) == _outcome(lambda: TaskFile(after), {})
