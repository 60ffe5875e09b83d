import pytest

from lsp_client import EditorClient

TASKS = """\
- id: 1
  title: Split the invoice job
- id: 2
  title: Bill in euros
  blocked-by: [1]
"""


@pytest.fixture
def tasks(team):
    """The path of a task file with two records, in a team that has the member api-core."""
    team.use_tasks(TASKS)
    team.member("api-core")
    return team.root / ".agents/tasks.yaml"


@pytest.fixture
def editor(team):
    return lambda **options: EditorClient(team, **options)
