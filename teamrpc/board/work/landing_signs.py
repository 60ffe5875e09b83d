"""What would have to happen in git for an unlanded card's fate to change, so that git is asked about few cards.

A card's *signs* are its commit, its branch, the paths that it changes, and the question that git last answered.
They are derived, and are written anew with each answer.
"""

from collections.abc import Collection, Iterable, Mapping

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx

_ALWAYS = "always"
"""The sign of a card whose changes git could not show. It is asked about each time, since a fetch may mend that."""


def _signs(kind: str, texts: Iterable[str | None]) -> set[str]:
    """Signs are cut to fit an index of either store. If two long paths then share one, git is asked once too often."""
    return {f"{kind} {text!a}"[:2000] for text in texts}


def record(tx: Tx, card: Card, question: str = "", paths: Collection[str] | None = None) -> None:
    forget(tx, card)
    if card.stage == "unlanded" and card.work:
        own = _signs("commit", [card.commit]) | _signs("branch", [card.work["branch"]]) | _signs("asked", [question])
        signs = {_ALWAYS} if paths is None else own | _signs("path", paths)
        tx.store.insert("signs", *({"sign": sign, "card": card.id} for sign in signs))


def forget(tx: Tx, card: Card) -> None:
    tx.store.run("signs.forget", card=card.id)


def answered(tx: Tx, questions: Mapping[str, str]) -> set[str]:
    """The cards about which git has answered these very questions."""
    asked = [{"card": id, "sign": sign} for id, question in questions.items() for sign in _signs("asked", [question])]
    return {row["card"] for rows in tx.store.rows_of_each("signs.has", asked) for row in rows}


def suspects(tx: Tx, commits: Iterable[str], paths: Iterable[str], branches: Iterable[str]) -> list[Card]:
    """The unlanded cards to ask about, now that the bases have gained these commits and these branches have moved."""
    signs = sorted({_ALWAYS, *_signs("commit", commits), *_signs("path", paths), *_signs("branch", branches)})
    for sign in signs:
        tx.store.prefetch("signs.cards", sign=sign)
    found = {card.id: card for sign in signs for card in cards.select(tx, "signs.cards", sign=sign)}
    return [card for card in found.values() if card.stage == "unlanded"]
