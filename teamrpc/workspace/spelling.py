"""Whether a checkout takes two spellings of a path for one file. It only looks, and writes no probe."""

import os
from unicodedata import normalize


def ignores_case(root: str, common_dir: str, paths: list[str]) -> set[str]:
    """Those of `paths` that another letter case would also name. Each folder counts, since it may be a mount."""
    if _git_ignores_case(common_dir):
        return set(paths)
    above = {path: ["/".join(path.split("/")[:depth]) for depth in range(path.count("/") + 1)] for path in paths}
    folders = {folder for each in above.values() for folder in each}
    ignoring = {folder for folder in folders if _folder_ignores_case(os.path.join(root, folder))}
    return {path for path in paths if ignoring.intersection(above[path])}


def differ_only_in_form(root: str, one: str, other: str) -> bool:
    """Whether they are the same letters, composed in two ways, and are not there as two files."""
    if normalize("NFC", one) != normalize("NFC", other):
        return False
    try:
        return os.path.samefile(os.path.join(root, one), os.path.join(root, other))
    except OSError:
        return True


def _git_ignores_case(common_dir: str) -> bool:
    """`git init` and `git clone` try the filesystem, and write this line if it does."""
    try:
        with open(f"{common_dir}/config", "rb") as config:
            return b"ignorecase = true" in map(bytes.strip, config.read(1024 * 1024).lower().splitlines())
    except OSError:
        return False


def _folder_ignores_case(folder: str) -> bool:
    """Whether an entry is also found in a case in which it is not listed. FUSE may give the two different inodes."""
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if (swapped := os.fsencode(entry.name).swapcase()) != os.fsencode(entry.name):
                    other = os.fsdecode(swapped)
                    return os.path.lexists(os.path.join(folder, other)) and other not in os.listdir(folder)
    except PermissionError:
        return True
    except OSError:
        return False  # It is yet to be made, and will be like the folder above it.
    return os.path.ismount(folder)  # With no name to try, only the folder above can tell, and not for a mount.
