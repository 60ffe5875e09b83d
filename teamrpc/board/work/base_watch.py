"""Taking in what git shows: which cards a base has taken or lost, and which submitted commits have been rewritten."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves
from teamrpc.board.mail import mail
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import commits, landing_signs, returning
from teamrpc.protocol.text import card_list
from teamrpc.workspace import landed
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored

_WATCHED_BRANCHES = 8
_FEW = 50
"""With more unlanded cards than this, git is asked only about those that its changes bear on."""
_SIGNS_TO_A_CARD = 20
"""Looking up this many commits and paths costs about as much as asking git about one card."""
_UNSEEN = {"HEAD": ""}
"""With these stamps, the next call that can see the home checkout asks about every card."""


def land(tx: Tx, card: Card, finding: landed.Finding | None, detail: str, note: str | None = None) -> None:
    assert card.work
    work: stored.Work = {**card.work, "base": home.base_of(tx, card), "waiting": None, "red_on": None, "lost": None}
    if finding:
        work["commit"], work["landed"] = finding.commit, finding.into
    moves.move(tx, card, "land", detail, note, work=work, landed_at=tx.now)
    commits.change_state(tx, card, "open", "landed")
    landing_signs.forget(tx, card)


def look(tx: Tx, at_every_card: bool = False) -> None:
    """Ask git how the bases have moved and which cards that lands, loses or sends back. Then remember their stamps."""
    if not (checkout := home.checkout(tx)):
        return
    known = _known(tx)
    bases = {base: _stand(tx, checkout, base) for base in known["bases"]}
    moved = {
        base: (old, tip)
        for base, stand in bases.items()
        if (old := known["bases"][base]["tip"]) and (tip := stand["tip"]) and old != tip
    }
    gains = {
        base: tx.outside(f"gained {tips}", partial(landed.gained, checkout.root, *tips)) for base, tips in moved.items()
    }
    is_routine = tx.facts.landing and known["setting"] == tx.settings.base and "HEAD" not in known["branches"]
    can_narrow = is_routine and not at_every_card and tx.tally("unlanded") > _FEW and None not in gains.values()
    steps = [step for each in gains.values() for step in each or ()]
    if can_narrow and (narrowed := _suspects(tx, checkout, known, steps)):
        asked, branches = narrowed
    else:
        asked = cards.select(tx, "cards.unlanded")
        newest = sorted(asked, key=lambda card: -card.moved_at)[:_WATCHED_BRANCHES]
        branches = {name: checkout.ref_stamp(name) for card in newest if (name := _branch(tx, card))}
    by_base: dict[str, list[Card]] = {base: [] for base in bases}
    for card in asked:
        if card.commit and (base := home.base_of(tx, card)):
            by_base.setdefault(base, []).append(card)
    bases = {base: bases.get(base) or _stand(tx, checkout, base) for base in by_base}
    for base, waiting in by_base.items():
        _take_in(tx, checkout, base, bases[base]["tip"], waiting)
        if base in moved and gains[base] is None:
            _find_lost(tx, checkout, base, *moved[base])
        if not bases[base]["tip"] and base in known["bases"]:
            # The branch is gone. Its last tip is kept, to compare with if it comes back.
            bases[base] = {**bases[base], "tip": known["bases"][base]["tip"]}
    still = {card.work["branch"] for card in asked if card.work and card.stage == "unlanded"}
    over = {card.work["branch"] for card in asked if card.work} - still
    branches = {name: stamp for name, stamp in branches.items() if name not in over}
    tx.facts.landing = {"bases": bases, "branches": branches, "setting": tx.settings.base}
    _forget_outdated_checks(tx, bases)


def _forget_outdated_checks(tx: Tx, bases: dict[str, stored.WatchedBase]) -> None:
    """What was wrong with a base may not be so at its new tip."""
    if lander := tx.facts.lander:
        checks = lander["checks"].items()
        current = {base: each for base, each in checks if base not in bases or bases[base]["tip"] == each["commit"]}
        tx.facts.lander = {**lander, "checks": current}


def _known(tx: Tx) -> stored.LandingCheck:
    return tx.facts.landing or {"bases": {}, "branches": {}, "setting": tx.settings.base}


def _suspects(
    tx: Tx, checkout: Checkout, known: stored.LandingCheck, steps: list[tuple[str, str]]
) -> tuple[list[Card], dict[str, str]] | None:
    """The cards that the bases' new commits or a watched branch's move may bear on, and those branches' stamps.

    None if so much has changed that it is quicker to ask about every card.
    """
    stamps = {name: checkout.ref_stamp(name) for name in known["branches"]}
    moved = [name for name, stamp in stamps.items() if stamp != known["branches"][name]]
    paths = tx.outside(f"touched by {hash(tuple(steps))}", partial(landed.touched, checkout.root, steps))
    if len(steps) + len(paths) > _SIGNS_TO_A_CARD * tx.tally("unlanded"):
        return None
    return landing_signs.suspects(tx, [commit for _, commit in steps], paths, moved), stamps


def sent_back(tx: Tx) -> list[str]:
    """The cards that this transaction has taken out of done."""
    return [id for id, before in tx.before.items() if before and before.lane == "done" != tx.cards[id].lane]


def look_at(tx: Tx, card: Card) -> None:
    """Ask git about a card that has just become done, and watch its base and its branch from now on."""
    checkout, base, known = home.checkout(tx), home.base_of(tx, card), _known(tx)
    if not (checkout and base and card.commit):
        tx.facts.landing = {**known, "branches": _UNSEEN}
        return
    stand, branch = _stand(tx, checkout, base), _branch(tx, card)
    _take_in(tx, checkout, base, stand["tip"], [card])
    branches = {branch: checkout.ref_stamp(branch)} if branch and card.stage == "unlanded" else {}
    branches = dict([*(branches | known["branches"]).items()][:_WATCHED_BRANCHES])
    tx.facts.landing = {**known, "bases": {base: stand} | known["bases"], "branches": branches}


def _stand(tx: Tx, checkout: Checkout, base: str) -> stored.WatchedBase:
    """The base's stamp and tip. The stamp is in the key, so git is asked again if the base has moved meanwhile."""
    stamp = checkout.ref_stamp(base)
    return {"stamp": stamp, "tip": tx.outside(f"tip of {stamp}", partial(checkout.base_tip, base))}


def _branch(tx: Tx, card: Card) -> str | None:
    """The branch of an unlanded card's author, if that is in the home checkout's clone."""
    if not card.work or card.work.get("lost") or not worktrees.local_path(tx, card.work["worktree"]):
        return None
    if not tx.connection.store_in_repository:
        found, checkout = worktrees.checkout(tx, card.work["worktree"]), home.checkout(tx)
        if not (found and checkout and found.common_dir == checkout.common_dir):
            return None
    return card.work["branch"]


def _find(tx: Tx, checkout: Checkout, tip: str, asked: list[Card], questions: dict[str, str]) -> landed.Answer:
    submissions = {
        card.id: landed.Submission(card.commit, None if card.landed_at else _branch(tx, card), card.work.get("start"))
        for card in asked
        if card.work and card.commit
    }
    key = f"landed in {tip}: {hash((frozenset(submissions.items()), frozenset(questions.items())))}"
    return tx.outside(key, partial(landed.find, checkout.root, tip, submissions)) if asked else landed.Answer({}, {})


def _question(tx: Tx, checkout: Checkout, tip: str, card: Card) -> str:
    """A text of all that git's answer about the card depends on. While it stays the same, git is not asked again."""
    branch = _branch(tx, card)
    return f"{tip} {card.commit} {card.work and card.work.get('start')} {branch and checkout.ref_stamp(branch)}"


def _take_in(tx: Tx, checkout: Checkout, base: str, tip: str | None, waiting: list[Card]) -> None:
    """Land the waiting cards that the base has, and send back those whose commits were rewritten."""
    if not tip:
        for card in waiting:
            landing_signs.record(tx, card)
        return
    questions = {card.id: _question(tx, checkout, tip, card) for card in waiting}
    answered = landing_signs.answered(tx, questions)
    asked = [card for card in waiting if card.id not in answered]
    findings, paths = _find(tx, checkout, tip, asked, questions)
    for card in asked:
        if not (finding := findings.get(card.id)):
            landing_signs.record(tx, card, questions[card.id], paths.get(card.id))
        elif finding.outcome == "landed":
            land(tx, card, finding, f"{finding.commit[:12]} is in {base}, by {(finding.into or tip)[:12]}")
        else:
            evidence = f"{(card.commit or '')[:12]} was submitted, and the branch is now at {finding.commit[:12]}"
            returning.send_back(tx, card, "rewritten", evidence)


def _find_lost(tx: Tx, checkout: Checkout, base: str, old: str, tip: str) -> None:
    """After a base was rewritten, mark as unlanded the cards whose work it lacks now. A rebase keeps their work."""
    gone = tx.outside(f"lost from {old} to {tip}", partial(landed.lost, checkout.root, old, tip))
    if gone is not None and not gone:
        return
    doubtful = [
        card
        for card in cards.select(tx, "cards.landed_by_commit")
        if card.work and (into := card.work.get("landed")) and (card.work.get("base") or base) == base
        if gone is None or into in gone
    ]
    findings, lost = _find(tx, checkout, tip, doubtful, {}).findings, []
    for card in doubtful:
        assert card.work
        if finding := findings.get(card.id):
            cards.change(tx, card, work={**card.work, "landed": finding.into})
            continue
        into = card.work["landed"] or ""
        cards.change(tx, card, landed_at=None, work={**card.work, "landed": None, "lost": into})
        commits.change_state(tx, card, "landed", "open")
        landing_signs.record(tx, card)
        tx.log("lost", card.id, f"{base} no longer has {into[:12]}")
        lost.append(card)
    if lost:
        mail.tell_lead(tx, lost[0], f"{base} has lost the work of {card_list([card.id for card in lost])}.")
