"""The team file's keys: a class for each section, and a field for each key. None means that the key was left out.

Parsing, error messages and the editor's completion all follow from these classes. For a new key to have an effect,
give it a default in `board.settings.Settings` and copy it there in `team_settings`.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from teamrpc.protocol.vocabulary import Source
from teamrpc.sources.files import team_values as value
from teamrpc.sources.files.yaml_nodes import Node, fold


@dataclass
class Section:
    """A mapping in the team file. It remembers its nodes, so that a later check can name a line."""

    WITHOUT_EFFECT: ClassVar[str] = ""
    """Keys of TeamCLI's files, separated by spaces, that are accepted with any value and have no effect here."""

    def __post_init__(self) -> None:
        self.node: Node | None = None
        self.key_nodes: dict[str, Node] = {}
        """By folded key."""

    def key_node(self, name: str) -> Node | None:
        return self.key_nodes.get(fold(name))


@dataclass
class Workspace(Section):
    mode: Literal["shared", "worktree"] | None = None
    base: value.Label | None = None
    branch: value.BranchTemplate | None = None
    setup: value.WholeTexts | None = None

    WITHOUT_EFFECT = "path remove protected limit"


@dataclass
class Linear(Section):
    project: value.Label | None = None
    keychainService: value.Label | None = None


@dataclass
class GitHub(Section):
    repo: value.Label | None = None
    labels: value.Texts | None = None


@dataclass
class Transform(Section):
    id: Literal["bare"] | None = None


@dataclass
class Policy(Section):
    allow: value.FieldNames | None = None
    omit: value.FieldNames | None = None
    transform: Transform | None = None


@dataclass
class Tasks(Section):
    source: Source | None = None
    path: value.PathInCheckout | None = None
    linear: Linear | None = None
    github: GitHub | None = None
    policy: Policy | None = None
    pull: Literal["self", "any"] | None = None
    fallback: Literal["file", "id"] | None = None
    cadence: value.Duration | None = None
    lease: value.Duration | None = None
    verify: value.Text | None = None


@dataclass
class Wip(Section):
    plan: value.WholeNumber | None = None
    execute: value.WholeNumber | None = None


@dataclass
class Board(Section):
    lead: value.Name | None = None
    quiet: value.Duration | None = None
    grace: value.DurationOrZero | None = None
    stall: value.Duration | None = None
    verify_limit: value.Duration | None = None
    gates: Literal["contract", "always"] | None = None
    wip: Wip = field(default_factory=Wip)
    wake_limit: value.WholeNumber | None = None


@dataclass
class Run(Section):
    attempts: value.WholeNumber | None = None
    back_off: value.Duration | None = None
    card_limit: value.Duration | None = None
    allow: value.WholeTexts | None = None


@dataclass
class Seat(Section):
    name: value.Name | None = None
    role: value.Text | None = None
    label: value.Text | None = None
    cli: value.Text | None = None
    vendor: value.Text | None = None
    model: value.Text | None = None
    version: value.Text | None = None
    agent: value.Text | None = None
    launch: value.Text | None = None
    cwd: value.Text | None = None
    leads: value.Flag | None = None
    stopped: value.Flag | None = None
    count: value.WholeNumber | None = None
    has: value.Texts | None = None
    accounts: value.Texts | None = None

    WITHOUT_EFFECT = "display parked mode account effort model_from"


@dataclass
class Team(Section):
    """The whole file."""

    format: value.WholeNumber | None = None
    project: value.Label | None = None
    session: value.Label | None = None
    coordinator: value.Name | None = None
    operator: value.Name | None = None
    trust: value.Texts | None = None
    rules: value.WholeTexts | None = None
    store: Literal["local", "remote"] | None = None
    workspace: Workspace = field(default_factory=Workspace)
    tasks: Tasks = field(default_factory=Tasks)
    board: Board = field(default_factory=Board)
    run: Run = field(default_factory=Run)
    seats: list[Seat] = field(default_factory=list)

    WITHOUT_EFFECT = "visibility limits identity machine watch budgets tools releases dialogs delegates"
