"""Plain data as JSON that keeps its types. Decoding builds nothing but plain data."""

from collections import Counter, OrderedDict
from typing import Any

from .plain import Fields, Member

_LARGEST_JSON_INTEGER = 1 << 63
_MAPPINGS = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_BYTES = {"bytes": bytes, "bytearray": bytearray}


class Opaque:
    """Stands for a value that cannot travel, and is good only for showing."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return type(other) is Opaque and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


def encode(value: Any) -> Any:
    """`value` must have been reduced. What JSON lacks becomes `{type name: content}`."""
    kind = type(value)
    if value is None or kind is float or kind is bool:
        return value
    if kind is str:
        return value if value.isascii() else {"str": value.encode("utf-8", "surrogatepass").hex()}
    if kind is int:  # hexadecimal has no limit on its digits
        return value if abs(value) < _LARGEST_JSON_INTEGER else {"int": hex(value)}
    if kind is list:
        return [encode(item) for item in value]
    return {kind.__name__: _content(value, kind.__name__)}


def _content(value: Any, name: str) -> Any:
    if name in _MAPPINGS:
        return [encode(part) for pair in value.items() for part in pair]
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
    """Raises ValueError for anything that `encode` could not have written."""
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
        parts = _decode(content)
        return _MAPPINGS[name](dict(zip(parts[::2], parts[1::2], strict=True)))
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
    return _decode_standard(name, content)


def _decode_standard(name: str, content: Any) -> Any:
    if name == "complex":
        return complex(*map(float, content))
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
    clock: Any = {"datetime": datetime.datetime, "time": datetime.time}[name]
    moment = clock.fromisoformat(text).replace(fold=fold)
    if zone is None:
        return moment
    from zoneinfo import ZoneInfo

    return moment.replace(tzinfo=ZoneInfo(zone))
