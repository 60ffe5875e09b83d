"""The cards of the soak's night, and its check."""

FINISHABLE = {
    "appends": "Three cards add a line to one file, and so conflict",
    "migrates": "Three cards each take the next number, and so fail together",
    "splits": "It adds two parts, and has work of its own",
    "delegates": "It adds two parts, and has none",
    "finds": "It adds a bug, and waits for that",
    "epic": "It has two parts from the start, and no agent",
    "careless": "Its first `done` is refused",
}
UNFINISHABLE = {  # Each with the words that the reason for leaving it must have.
    "lies": "attempts failed",
    "unportable": "blocked: ",  # It passes in its own worktree, and never in the lander's.
    "asks": "Which currency?",
    "crashes": "attempts failed",
    "hangs": "attempts failed",
}

# $1 is the test's folder. Every fifth of the lander's checks is a flake, but no commit is disturbed twice.
VERIFY = """
name=${PWD##*/}
if [ "${name%-2}" = .land ]; then
    commit=$(git rev-parse HEAD)
    echo "$$ $commit" >> "$1/checks"
    sleep 0.2
    [ $(($(wc -l < "$1/checks") % 5)) = 2 ] && mkdir "$1/disturbed/$commit" && { echo flake; exit 1; }
    [ -e unportable ] && { echo unportable; exit 1; }
fi
[ -e broken ] && { echo broken; exit 1; }
grep -s '^<<<<<<<' lists/* && exit 1
for number in migrations/*/*; do
    [ $(echo "$number"/* | wc -w) = 1 ] || { echo "one number: $(echo "$number"/*)"; exit 1; }
done
[ -z "$commit" ] || echo "$commit" >> "$1/passed"
"""


def is_red(paths):
    numbers = [path.rpartition("/")[0] for path in paths if path.startswith("migrations/")]
    return bool({"broken", "unportable"} & set(paths)) or len(set(numbers)) < len(numbers)


def draw(dice, size):
    """The params of each `add`. A small plan has the natures in the order above, as far as they fit."""
    cards = []

    def add(title, **params):
        cards.append({"title": title, "id": f"c{len(cards) + 1}", **params})
        return cards[-1]["id"]

    hopeless = list(UNFINISHABLE)[: 2 + size // 50]
    natures = [*FINISHABLE, *dice.choices([*FINISHABLE, *["plain"] * 12], k=size)]
    while (room := size - len(cards) - len(hopeless) - 1) > 0:
        nature, earlier = natures.pop(0), [each["id"] for each in cards[-30:]]
        links = {"blocked_by": dice.sample(earlier, dice.randint(1, 2))} if cards[5:] and dice.random() < 0.4 else {}
        if nature not in ("appends", "migrates", "epic"):
            add(nature, **links)
        elif room >= 3 and nature == "epic":
            parent = add(nature, **links)
            add("plain", parent=parent, blocked_by=[add(dice.choice(["plain", "splits", "finds"]), parent=parent)])
        elif room >= 3:
            for title in [f"{nature} g{len(cards)}"] * 3:
                add(title)
    add("plain", blocked_by=[dice.choice([add(nature, priority=0) for nature in hopeless])])
    return cards
