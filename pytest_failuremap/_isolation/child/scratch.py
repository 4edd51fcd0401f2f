"""Removes what a child left behind, however it locked or nested it."""

import os
import stat

_MODE_AS_MADE = stat.S_IFDIR | 0o700


def renew(base: str, folder: str) -> None:
    """Leave nothing in `base` but an empty `folder`."""
    # Most children leave it just so, and to make a folder on disk and remove it again would be a
    # tenth of their cost.
    try:
        is_as_made = os.lstat(folder).st_mode == _MODE_AS_MADE and len(os.listdir(base)) == 1
        if is_as_made and not os.listdir(folder):
            return
    except OSError:
        pass
    empty(base)
    os.mkdir(folder, 0o700)


def empty(folder: str) -> None:
    """Remove all that is in a folder.

    Subfolders are moved up rather than entered, so that no depth is too great.
    """
    os.chmod(folder, 0o700)
    while True:
        names = os.listdir(folder)
        if not names:
            return
        for name in names:
            path = os.path.join(folder, name)
            if _is_folder(path):
                _remove_one_level(path, folder)
            else:
                _remove_file(path)


def _remove_one_level(path: str, top: str) -> None:
    """Remove a folder and its files. Its subfolders are moved into `top`, under random names."""
    os.chmod(path, 0o700)
    for name in os.listdir(path):
        inner = os.path.join(path, name)
        if _is_folder(inner):
            os.chmod(inner, 0o700)
            os.rename(inner, os.path.join(top, os.urandom(8).hex()))
        else:
            _remove_file(inner)
    os.rmdir(path)


def _is_folder(path: str) -> bool:
    """Whether a path is a real folder, and not a link or a Windows junction that leads to one."""
    is_junction = os.name == "nt" and getattr(os.lstat(path), "st_reparse_tag", 0) != 0
    return os.path.isdir(path) and not os.path.islink(path) and not is_junction


def _remove_file(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:  # Windows keeps read-only files
        if os.name != "nt":
            raise
        os.chmod(path, 0o600)
        os.unlink(path)


def remove(folder: str) -> None:
    """Remove a folder, as far as that can be done. It may have gone already, or be in use."""
    try:
        empty(folder)
        os.rmdir(folder)
    except OSError:
        return
