"""The keys of the team file that are needed before the store is open: which team it is, and whether it is remote.

This runs before every command on PostgreSQL, so it does not import `team_file`, which loads cattrs.
"""

import json
import os

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE, TEAM_KEY, Checkout


def _declared(checkout: Checkout) -> dict[str, str]:
    """The top-level keys that have text values. A mistake elsewhere in the file does not hide them."""
    from teamrpc.sources.files import yaml_nodes

    data = file_stamp.Reading(f"{checkout.main or checkout.root}/{TEAM_FILE}").data
    try:
        root = yaml_nodes.load(data)
    except yaml_nodes.Problem:
        return {}
    pairs = root.value.items() if root and isinstance(root.value, dict) else ()
    return {key: node.value.strip() for key, (_, node) in pairs if isinstance(node.value, str) and not node.is_null}


def is_remote(checkout: Checkout) -> bool:
    return _declared(checkout).get("store", "").lower() == "remote"


def project_and_session(checkout: Checkout, command: str) -> tuple[str, str]:
    """The team's name in a shared database. While the file is broken, the clone uses the last name it read."""
    saved_path, declared = f"{checkout.common_dir}/{TEAM_KEY}", _declared(checkout)
    try:
        project, session = last = json.loads(file_stamp.Reading(saved_path).data)
    except (ValueError, TypeError):
        project, session = last = ["", ""]
    if declared.get("project"):
        project, session = declared["project"], declared.get("session") or declared["project"]
    if not project:
        message = f"a shared store finds the team by the `project` in {TEAM_FILE}, which cannot be read"
        raise Refusal(f"{command}.file", message, f"mend {TEAM_FILE}", run("team init"))
    if [project, session] != last:
        try:
            with open(f"{saved_path}.{os.getpid()}", "w") as file:
                json.dump([project, session], file)
            os.replace(file.name, saved_path)
        except OSError:
            pass  # A sandbox may forbid the write. The saved name is only needed once the file breaks.
    return str(project), str(session)
