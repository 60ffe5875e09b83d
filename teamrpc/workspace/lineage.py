"""What shows that two clones are of one repository: a first commit or a remote that they have in common."""

import os
import re
from hashlib import sha256

from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import Checkout

_SAVED = "team-lineage"


def saved(checkout: Checkout) -> set[str] | None:
    """What `find` last found, unless the clone had no commit then or its remotes may have changed since."""
    stamp, *marks = file_stamp.text_of(f"{checkout.common_dir}/{_SAVED}").splitlines() or [""]
    is_good = stamp == file_stamp.stamp(f"{checkout.common_dir}/config") and has_commit(set(marks))
    return set(marks) if is_good else None


def has_commit(marks: set[str]) -> bool:
    return any(mark.startswith("commit ") for mark in marks)


def find(checkout: Checkout) -> set[str]:
    """Ask git, which walks the whole history, and save the answer."""
    from teamrpc.workspace import git

    stamp = file_stamp.stamp(f"{checkout.common_dir}/config")
    # Only local branches count: a clone may have fetched from an unrelated repository.
    tips = ["--branches", *filter(None, [git.commit_of(checkout.root)])]
    marks = {f"commit {id}" for id in git.output(checkout.root, "rev-list", "--max-parents=0", *tips, "--").split()}
    for line in git.run(checkout.root, "config", "--get", "remote.origin.url").stdout.splitlines():
        marks.add(address(checkout, git.readable(line)))
    if clone := checkout.clone_id():
        marks.add(f"clone {clone}")
    path = f"{checkout.common_dir}/{_SAVED}"
    try:
        with open(f"{path}.{os.getpid()}", "w") as file:
            file.write("\n".join([stamp, *sorted(marks)]))
        os.replace(file.name, path)
    except OSError:
        pass  # A sandbox may forbid the write, and git is then asked again.
    return marks


def address(checkout: Checkout, url: str) -> str:
    """One mark for every spelling of a remote's URL or path. It is a digest, since a URL may hold a token."""
    url = url.removeprefix("file://")
    if remote := re.fullmatch(r"\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?(/.*)|(?:[^/:]*@)?([^/:]+):(.*)", url):
        host, path = filter(lambda part: part is not None, remote.groups())
    else:
        host, path = checkout.machine, os.path.realpath(os.path.join(checkout.main or checkout.root, url))
    plain = f"{host}/{path.strip('/').removesuffix('.git').strip('/')}".lower()
    return f"remote {sha256(os.fsencode(plain)).hexdigest()[:16]}"
