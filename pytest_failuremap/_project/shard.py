"""Divides the contracts among several machines, for `--failuremap-shard`."""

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
        """Read a text such as `2/4`. `place` is the option or key to name in an error."""
        match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
        if match:
            shard = cls(number=int(match[1]), of=int(match[2]))
            if 1 <= shard.number <= shard.of:
                return shard
        raise InputError(f"`{text}` is not a shard", "Give I/N, with I from 1 to N.", place=place)

    def holds(self, contract_id: str) -> bool:
        """Whether the contract is in this share. Every machine and release must agree."""
        if self.of == 1:
            return True
        digest = hashlib.sha256(slug(contract_id).encode()).digest()
        return int.from_bytes(digest[:8], "big") % self.of == self.number - 1
