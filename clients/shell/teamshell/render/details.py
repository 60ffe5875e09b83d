"""The long views: one card, the caller's own job, and the log."""

import time
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.remedies import LineOf, command_of, spell
from teamrpc.protocol.text import card_list, counted
from teamshell.render import blocks

if TYPE_CHECKING:
    from teamrpc.protocol import results

_ROLES = {"owner": "the owner of", "lead": "the lead of", "seat": "a seat of", "member": "a member of"}


def _clock(moment: str) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(times.moment(moment)))


def card(card: "results.Card") -> Iterator[str]:
    yield from blocks.record(card)
    holder = f", held by {card['holder']}" if card["holder"] else f", by {card['done_by']}" if card["done_by"] else ""
    lease = f", leased until {_clock(card['lease_until'])}" if card["lease_until"] else ""
    landing = "" if card["lane"] != "done" else ", landed" if card["landed_at"] else ", not landed"
    offered = ", offered" if card["offered_at"] else ""
    yield f"  lane: {card['lane']}{holder}{lease}{landing}{offered} (rev {card['rev']})"
    if card["missing"]:
        yield "  source: the record is no longer there"
    if card["found_in"]:
        yield f"  found in: #{card['found_in']}"
    if children := card["children"]:
        yield f"  children: {children['landed']:,} of {children['total']:,} landed"
    if card["waits_on"]:
        yield f"  waits on: {card_list(card['waits_on'], 100)}"
    if block := card["block"]:
        yield f"  blocked ({block['kind']}): {block['note']}"
    yield from blocks.contract(card)
    if approval := card["approval"]:
        void = "" if approval["counts"] else " (it does not count while its signer holds the card)"
        yield f"  approved: by {approval['by']}, {_clock(approval['at'])}{void}"
    if review := card["review"]:
        run = f"exit {review['exit']}" + (f" at {review['commit'][:12]}" if review["commit"] else "")
        yield f"  reviewed: by {review['by']}, " + (f"without a run: {review['reason']}" if review["reason"] else run)
    if (work := card["work"]) and not work["home"]:
        yield from _work(work)
    yield from blocks.came_back(card)
    if earlier := card["note_count"] - len(card["notes"]):
        yield f"  ({counted(earlier, 'earlier note')}: team show {card['id']})"
    for note in card["notes"]:
        yield from blocks.field("note", f"{note['by'] or 'nobody'}, {_clock(note['at'])}\n{note['text']}")


def _work(work: "results.Work") -> Iterator[str]:
    at = f" at {work['tip'][:12]}" if work["tip"] else ""
    base = f", in {work['base']} by {work['landed'][:12]}" if work["landed"] else f", for {work['base']}"
    yield f"  work: {work['branch'] or 'detached'}{at}{base if work['base'] else ''}"
    if work["stacked_on"] and not work["landed"]:
        yield f"  stacked on: {card_list(work['stacked_on'], 100)}"


def show(result: "results.Shown") -> Iterator[str]:
    yield from card(result["card"])
    yield from blocks.ancestors(result["ancestors"])
    if result["holds_up"]:
        yield f"  holds up: {card_list(result['holds_up'], 100)}"
    if "usage" in result:
        from teamshell.render import usage

        yield from usage.of_card(result["attempts"], result["usage"])
    if result["tree"]:
        yield ""
        yield from _tree(result["card"], result["tree"], "  ")


def _tree(parent: "results.CardLine", below: "list[results.Descendant]", indent: str) -> Iterator[str]:
    """`below` has the parent's descendants depth first, so each child is followed by its own."""
    starts = [index for index, each in enumerate(below) if each["depth"] == below[0]["depth"]]
    more = parent["children"]["total"] - len(starts) if parent["children"] and starts else 0
    for start, end in pairwise([*starts, len(below)]):
        child, is_last = below[start], end == len(below) and not more
        state = "landed" if child["landed"] else child["lane"]
        yield f"{indent}{'└─' if is_last else '├─'} #{child['id']}  {state}  {child['title']}{blocks.facts(child)}"
        yield from _tree(child, below[start + 1 : end], indent + ("   " if is_last else "│  "))
    if more:
        yield f"{indent}└─ … and {more:,} more: team list parent {parent['id']}"


def _peer(peer: "results.Member") -> str:
    state = "paused" if peer["paused_until"] else peer["state"]
    return f"{peer['name']} ({'the lead, ' if peer['lead'] else ''}{state})"


def me(result: "results.Me", line_of: LineOf = command_of) -> Iterator[str]:
    role = _ROLES[result["role"]]
    if not result["name"]:
        yield f"You are not on team {result['project']} yet; your first action joins you."
    else:
        yield f"You are {'' if result['role'] == 'owner' else result['name'] + ', '}{role} team {result['project']}."
    if result["duty"]:
        yield f"Your role: {result['duty']}"
    if result["peers"]:
        yield f"Your peers: {', '.join(map(_peer, result['peers']))}."
    if result["paused_until"]:
        yield f"You are paused until {_clock(result['paused_until'])}."
    if result["rules"]:
        yield from ("", "The team's rules:")
        for rule in result["rules"]:
            first, *rest = rule.strip().splitlines() or [""]
            yield from (f"  - {first}", *(f"    {line}" for line in rest))
    if result["cards"]:
        yield from ("", f"You hold {counted(len(result['cards']), 'card')}:")
        for each in result["cards"]:
            yield from card(each)
    if result["holds"]:
        yield from ("", f"You hold {counted(len(result['holds']), 'path')}: {', '.join(result['holds'][:50])}")
    if result["mail"]:
        yield from ("", f"You have {counted(result['unread'], 'unread message')}:")
        for mail in result["mail"]:
            yield from blocks.mail(mail, line_of)
    yield from ("", f"Next: {spell([result['next_step']], line_of)}")


def event(event: "results.Event") -> str:
    head = " ".join(filter(None, (event["by"], event["kind"], event["card"] and f"#{event['card']}")))
    reads_on = not event["card"] or event["kind"] in ("assigned", "reclaimed", "retaken")
    return f"{head}{' ' if reads_on else ': '}{event['detail']}" if event["detail"] else head


def log(result: "results.Events") -> Iterator[str]:
    if result["cursor"]:
        yield f"for earlier events: --cursor {result['cursor']}"
    yield from [f"{_clock(each['at'])}  {event(each)}" for each in result["events"]] or ["nothing has happened"]
