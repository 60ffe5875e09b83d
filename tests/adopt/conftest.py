import json
import shutil
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"


class Adopter:
    """The lead, running `team adopt` in a repository that has the samples."""

    def __init__(self, team):
        self.team = team
        shutil.copytree(SAMPLES, team.root, dirs_exist_ok=True)

    def __call__(self, path, *flags, cwd=None):
        run = self.team.shell("adopt", path, *flags, "--json", id="lead", cwd=cwd)
        assert run.code == 0, run.out
        return run.json

    def text(self, text, path="todo.md", cwd=None):
        ((cwd or self.team.root) / path).write_text(text)
        return self(path, cwd=cwd)

    def issues(self, *issues, path="beads.jsonl", cwd=None):
        """`blocks` and `child_of` stand for beads' dependencies."""
        lines = []
        for issue in issues:
            kinds = {"blocks": "blocks", "child_of": "parent-child"}
            links = [{"depends_on_id": id, "type": kinds[key]} for key in kinds for id in issue.get(key, "").split()]
            own = {key: value for key, value in issue.items() if key not in kinds}
            lines.append(json.dumps({"title": f"Task {issue['id']}", "status": "open", **own, "dependencies": links}))
        return self.text("\n".join(lines) + "\n", path, cwd)

    def card(self, id, *fields):
        card = self.team.lead.card(id)
        return card[fields[0]] if len(fields) == 1 else tuple(card[field] for field in fields)

    def ready(self):
        return [card["id"] for card in self.team.lead.list(ready=True)["cards"]]

    @staticmethod
    def reasons(result):
        return "\n".join(f"{each['where']}: {each['reason']}" for each in result["skipped"])


@pytest.fixture
def adopt(team):
    return Adopter(team)
