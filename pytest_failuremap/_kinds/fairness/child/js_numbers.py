"""Numbers as JavaScript's `String(x)` spells them, so that evidence is the same from any source."""

import math


def js_number(number: float) -> str:
    """Both languages choose the same shortest digits, and differ only in where the point goes."""
    text = repr(float(number))
    if "e" in text:
        return _from_exponent_form(text)
    if text.endswith(".0"):
        return "0" if number == 0 else text[:-2]
    if math.isfinite(number):
        return text
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[text]


def brief(number: float) -> str:
    """For reading. Full precision is kept wherever a comparison depends on it."""
    return js_number(float(f"{number:.6g}") if abs(number) < 1e5 else round(float(number), 1))


def _from_exponent_form(text: str) -> str:
    mantissa, _, power = text.partition("e")
    exponent = int(power)
    if not -7 < exponent < 21:
        return f"{mantissa}e{exponent:+d}"
    sign = "-" if mantissa.startswith("-") else ""
    digits = mantissa.lstrip("-").replace(".", "")
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    return sign + digits.ljust(exponent + 1, "0")
