"""The environment of the processes that teamrpc starts."""

from collections.abc import Mapping

TOKEN_VARIABLES = {"github": ("GH_TOKEN", "GITHUB_TOKEN"), "linear": ("LINEAR_API_KEY",)}

# Git sets these for its hooks and aliases. They would point every git below at that repository, whatever its folder.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_CONFIG",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
)


def without_repository(environ: Mapping[str, str]) -> dict[str, str]:
    """The environment in which git finds its repository from the folder that it is run in."""
    return {name: value for name, value in environ.items() if name not in _REPOSITORY_VARIABLES}


def without_tokens(environ: Mapping[str, str], source: str | None) -> dict[str, str]:
    """The environment for a seat or a command of a team whose tasks come from `source`."""
    return {name: value for name, value in environ.items() if name not in TOKEN_VARIABLES.get(source or "", ())}
