"""How ids and labels are spelt in node ids and file names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_OTHER_CHARACTERS = re.compile(r"[^\w.-]+")


def slug(text: str) -> str:
    """Spell text with only letters, digits, `_`, `.` and `-`.

    Brackets and `::` must go, because `--lf` silently drops custom items that have them.
    """
    return _OTHER_CHARACTERS.sub("-", unicodedata.normalize("NFC", text)).strip("-")


def unique_names(labels: Iterable[str]) -> list[str]:
    """Give each label of a group a name of its own. A repeat gets `-2`, `-3` and so on."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, label in enumerate(labels, 1):
        name = stem = slug(label) or f"check-{position}"
        while name in names:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}-{repeats[stem]}"
        names[name] = None
    return list(names)
