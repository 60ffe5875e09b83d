"""Which worktree a tool call comes from. The server stays in the folder that it was started in; its agent may not."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from teamclient import AsyncClient
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import step
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout, inside

if TYPE_CHECKING:
    from teamrpc.protocol import results


class Worktrees:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.abspath(folder)
        self._first = Checkout.find(folder)

    def root_for(self, cwd: str | None, host_cwd: str | None) -> str:
        """The worktree that the model names; or else the session's, by its hook; or else the first one."""
        if not cwd:
            return (host_cwd and self._root_around(host_cwd)) or (self._first.root if self._first else self._folder)
        folder = os.path.join(host_cwd or self._folder, cwd)
        if not (root := self._root_around(folder)):
            message = f"{gist(folder, 300)} is no folder in a worktree of this repository"
            raise Refusal("mcp.cwd", message, "give the absolute path of your worktree as cwd")
        return root

    def _root_around(self, folder: str) -> str | None:
        """The worktree of this repository that `folder` is in, even from inside a submodule."""
        found = Checkout.find(folder) if os.path.isdir(folder) else None
        if not found or not self._first:
            return None
        if found.common_dir == self._first.common_dir:
            return found.root
        return None if found.root == "/" else self._root_around(os.path.dirname(found.root))

    async def refuse_doubt(self, client: AsyncClient, action: str, params: Mapping[str, object]) -> None:
        """Refuse a call that reads the worktree's files, if another worktree has work that may be the caller's.

        An agent can work in another worktree by absolute paths, and then not even its host knows that it has moved.
        """
        submits = METHODS[action].submits
        if not submits and not params.get("plan"):
            return
        here = Checkout.require(client.root)
        # An agent that was put in a linked worktree has no cause to leave it, except for one that it made inside it.
        others = [root for root in _other_worktrees(here) if here.root == here.main or inside(here.root, root)]
        if not others:
            return
        card = (await client.card(card=cast("str | int", params["card"])))["card"]
        if submits and card["work"] and card["work"]["worktree"] in others:
            return  # The card was taken there, so that is where `done` looks.
        cards = (await client.list(limit=1000))["cards"]
        of_peers = {each["work"]["worktree"] for each in cards if each["work"] and _worker(each) != _worker(card)}
        if other := next((root for root in others if root not in of_peers and _has_work(root, here)), None):
            message = f"the work of #{card['id']} may be in {here.root} or in {other}, and this call does not say which"
            again = step("call again with cwd set to the absolute path of the worktree that you worked in")
            raise Refusal("mcp.cwd", message, again)


def _worker(card: "results.Card") -> str | None:
    return card["holder"] or card["done_by"]


def _other_worktrees(here: Checkout) -> list[str]:
    if not os.path.isdir(f"{here.common_dir}/worktrees"):
        return []
    lines = git.output(here.root, "worktree", "list", "--porcelain").split("\n")
    roots = [os.path.realpath(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
    return [root for root in roots if root != here.root and os.path.exists(f"{root}/.git")]


def _has_work(root: str, here: Checkout) -> bool:
    """Whether the worktree has changes or commits that `here` lacks, or git cannot say."""
    try:
        head = git.commit_of(root)
        return not head or bool(git.uncommitted(root)) or not git.contained(here.root, "HEAD", [head])
    except Refusal:
        return True
