"""One machine's share of the contracts."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug


class Shard(NamedTuple):
    """Share `number`, counted from 1, out of `of` shares."""

    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str, place: str) -> Shard:
        match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(
                f"`{text}` is not a shard", "Give I/N, with I from 1 to N.", place=place
            )
        return cls(int(match[1]), int(match[2]))

    def holds(self, contract_id: str) -> bool:
        """Whether the contract is in this share. Every machine and release must agree."""
        if self.of == 1:
            return True
        digest = hashlib.sha256(slug(contract_id).encode()).digest()
        return int.from_bytes(digest[:8], "big") % self.of == self.number - 1
