"""Encodes plain data (see `plain.py`) as JSON that keeps its types, and decodes it again.

What JSON lacks becomes `{type name: content}`, so `(1, 2)` is `{"tuple": [1, 2]}`. Decoding builds
nothing but plain data, whatever it is given.
"""

from collections import Counter, OrderedDict
from typing import Any

from .plain import Fields, Member

_LARGEST_JSON_INTEGER = 1 << 63
_MAPPINGS = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_BYTES = {"bytes": bytes, "bytearray": bytearray}


class Opaque:
    """The text of a value that cannot be sent between processes. It is good only for showing."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return type(other) is Opaque and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


def encode(value: Any) -> Any:
    """Convert a value that `plain.reduce` returned to JSON data."""
    kind = type(value)
    if value is None or kind is float or kind is bool:
        return value
    if kind is str:
        if value.isascii():
            return value
        # As hex, two lone surrogates stay two. JSON's escapes could join them into one character.
        return {"str": value.encode("utf-8", "surrogatepass").hex()}
    if kind is int:
        if abs(value) < _LARGEST_JSON_INTEGER:
            return value
        return {"int": hex(value)}  # Python limits the digits of decimal text, but not of hex
    if kind is list:
        return [encode(item) for item in value]
    return {kind.__name__: _encode_content(value, kind.__name__)}


def _encode_content(value: Any, name: str) -> Any:
    """Return the JSON data that stands under a value's type name, `name`."""
    if name in _MAPPINGS:
        keys_and_values = []
        for key, item in value.items():
            keys_and_values.append(encode(key))
            keys_and_values.append(encode(item))
        return keys_and_values
    if name in _COLLECTIONS:
        return [encode(item) for item in value]
    if name in _BYTES:
        return value.hex()
    if name == "Fields":
        return [value.__type_name__, encode(dict(dict.items(value)))]
    if name == "Member":
        return [value.type_name, value.name, encode(value.value)]
    if name == "complex":
        return [value.real, value.imag]
    if name == "Fraction":
        return encode([value.numerator, value.denominator])
    if name == "timedelta":
        return [value.days, value.seconds, value.microseconds]
    if name in ("datetime", "time"):
        return [value.isoformat(), value.fold, getattr(value.tzinfo, "key", None)]
    if name == "type":
        return value.__name__
    return str(value)  # Decimal, date, Approximate and Opaque


def decode(data: Any) -> Any:
    """Rebuild a value from JSON data. Raises ValueError if `encode` could not have written it."""
    try:
        return _decode(data)
    except (
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        OSError,
    ) as error:
        raise ValueError(f"not an encoded value: {error}") from None


def _decode(data: Any) -> Any:
    if type(data) is list:
        return [_decode(item) for item in data]
    if type(data) is not dict:
        return data
    [(name, content)] = data.items()
    if name in _MAPPINGS:
        keys_and_values = _decode(content)
        pairs = zip(keys_and_values[::2], keys_and_values[1::2], strict=True)
        return _MAPPINGS[name](dict(pairs))
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](_decode(content))
    if name in _BYTES:
        return _BYTES[name](bytes.fromhex(content))
    if name == "str":
        return bytes.fromhex(content).decode("utf-8", "surrogatepass")
    if name == "int":
        return int(content, 16)
    if name == "Fields":
        return Fields(str(content[0]), _decode(content[1]))
    if name == "Member":
        return Member(str(content[0]), str(content[1]), _decode(content[2]))
    if name in ("type", "Approximate", "Opaque"):
        return Opaque(str(content))
    return _decode_number_or_time(name, content)


def _decode_number_or_time(name: str, content: Any) -> Any:
    """Rebuild a complex number, a Decimal, a Fraction or one of the `datetime` types.

    Their modules are imported only when needed, since child processes import this one.
    """
    if name == "complex":
        parts = [float(part) for part in content]
        return complex(*parts)
    if name == "Decimal":
        from decimal import Decimal

        return Decimal(str(content))
    if name == "Fraction":
        from fractions import Fraction

        numerator, denominator = _decode(content)
        return Fraction(numerator, denominator)
    import datetime

    if name == "date":
        return datetime.date.fromisoformat(content)
    if name == "timedelta":
        return datetime.timedelta(*content)
    text, fold, zone = content
    moment_type: Any = {"datetime": datetime.datetime, "time": datetime.time}[name]
    moment = moment_type.fromisoformat(text).replace(fold=fold)
    if zone is None:
        return moment
    from zoneinfo import ZoneInfo

    return moment.replace(tzinfo=ZoneInfo(zone))
