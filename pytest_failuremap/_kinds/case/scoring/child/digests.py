"""Digests results, so that one which is exactly right need not travel or be kept.

To give the right digest, a sample must have the right value. Equal values may still have different
digests, as 1 and 1.0 do, so a digest can pass a result and never fail one.
"""

import marshal
from hashlib import sha256
from typing import Any

PLAIN_MARSHAL = 2
"""The last version of `marshal` whose bytes do not depend on which objects are shared."""


def marshalled(value: Any) -> bytes | None:
    """Return a value's bytes, or None unless it is made of built-in types."""
    try:
        return marshal.dumps(value, PLAIN_MARSHAL)
    except ValueError:
        return None


def digest_of(data: bytes | None) -> str | None:
    """Digest what `marshalled` gave. None stays None."""
    return None if data is None else sha256(data).hexdigest()[:32]
