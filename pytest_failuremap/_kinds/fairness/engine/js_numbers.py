"""Spells numbers as JavaScript's `String(x)` does, so that any language gives the same evidence."""

import json
import math

_LONGEST_TEXT = 40


def js_number(number: float) -> str:
    """Spell a number as JavaScript does: `2` for 2.0, and `0.00001` for 1e-05.

    Python's `repr` has the same digits, but starts to use an exponent at other sizes.
    """
    text = repr(float(number))
    if "e" in text:
        return _from_exponent_form(text)
    if text.endswith(".0"):
        return "0" if number == 0 else text[:-2]
    if math.isfinite(number):
        return text
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[text]


def brief(number: float) -> str:
    """Round a number for reading. Use `js_number` wherever a comparison depends on it."""
    if abs(number) < 1e5:
        return js_number(float(f"{number:.6g}"))
    return js_number(round(float(number), 1))


def told_apart(one: float | str, other: float | str) -> tuple[str, str]:
    """Spell two values briefly, unless that would make them look the same."""
    if isinstance(one, str) or isinstance(other, str) or brief(one) == brief(other):
        return spell(one), spell(other)
    return brief(one), brief(other)


def spell(value: float | str) -> str:
    """Spell a field's value as a rule would write it. Long text is cut short."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        if len(value) > _LONGEST_TEXT:
            value = value[:_LONGEST_TEXT] + "..."
        return json.dumps(value, ensure_ascii=False)
    return js_number(value)


def _from_exponent_form(text: str) -> str:
    """Respell Python's `1e-05` or `1e+16`. JavaScript writes 1e-6 to just below 1e21 in full."""
    mantissa, _, power = text.partition("e")
    exponent = int(power)
    if not -7 < exponent < 21:
        return f"{mantissa}e{exponent:+d}"
    sign = "-" if mantissa.startswith("-") else ""
    digits = mantissa.lstrip("-").replace(".", "")
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    return sign + digits.ljust(exponent + 1, "0")
