"""How ids and labels are spelt in node ids and file names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_OTHER_CHARACTERS = re.compile(r"[^\w.-]+")


def slug(text: str) -> str:
    """Spell text with only letters, digits, `_`, `.` and `-`: `exact fit` becomes `exact-fit`.

    Brackets and `::` must go, because `--lf` silently drops custom items that have them.
    """
    return _OTHER_CHARACTERS.sub("-", unicodedata.normalize("NFC", text)).strip("-")


def unique_names(labels: Iterable[str]) -> list[str]:
    """Turn labels into slugs that all differ. A repeat gets `-2`, `-3` and so on."""
    names: dict[str, None] = {}  # a set that keeps its order
    last_suffix: dict[str, int] = {}
    for position, label in enumerate(labels, 1):
        stem = slug(label) or f"check-{position}"
        name = stem
        while name in names:
            last_suffix[stem] = last_suffix.get(stem, 1) + 1
            name = f"{stem}-{last_suffix[stem]}"
        names[name] = None
    return list(names)
