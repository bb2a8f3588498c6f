"""A note's `Label: value` lines, read as people and models write them.

A value must be wholly one spelling of the fact. That is how a negation, a hedge or a second value fails with no
model to judge it.
"""

import re
import unicodedata
from fractions import Fraction

from arc_crm.dates import read_date
from arc_crm.grading.key import Fact
from arc_crm.money import CURRENCIES

_TYPOGRAPHY = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("“”„‘’«»", '"') | dict.fromkeys("*`\u200b"))
_BULLET = re.compile(r"(?:[-+•·▪◦‣>#]+ ?|[0-9]{1,2}[.)] |\[x\] )*")
_EMPHASIS = re.compile(r"(?<![^\W_])_+|(?<!_)_+(?![^\W_])|\\(?=[_$.-])")
_BRACKETED = re.compile(r"([^()]+?) ?\(([^()]+)\)")
_MAIL_LINK = re.compile(r"\[([^\[\]]+)\]\(mailto:\1\)")
_LONGEST_VALUE = 300

_NUMBER = r"(?P<number>[0-9](?:[0-9,._' ]*[0-9])?)"
_CURRENCY = "|".join([*(code.lower() for code in CURRENCIES), r"us\$|[$€£¥]|dollars?|euros?|pounds?|yen"])
_MINOR = r"(?:in )?minor(?:[ -]units?)?|cents?|pence"
_MONEY = re.compile(
    rf"(?P<sign>[+-])? ?(?P<before>(?:(?:{_CURRENCY}) ?){{0,2}})(?P<late_sign>[+-])?{_NUMBER}"
    rf"(?P<after>(?:,? ?(?:{_CURRENCY}|{_MINOR})){{0,3}})"
)
_CURRENCY_CODES = {
    **{word: code for code, currency in CURRENCIES.items() for word in (code.lower(), currency.sign)},
    "us$": "USD",
    "dollar": "USD",
    "euro": "EUR",
    "pound": "GBP",
    "yen": "JPY",
}
_WITH_UNIT = re.compile(rf"{_NUMBER} ?(?P<unit>[^0-9]*)")
_PERCENT = ("%", "percent", "per cent", "pct")
_BPS = ("", "bp", "bps", "basis points")


def spell(fact: Fact) -> str:
    """The plainest line that states the fact."""
    return f"{fact.label}: {fact.value}"


def stated_values(content: str) -> dict[str, list[str]]:
    """The values that the note gives, by label in its normal form."""
    if "\n" not in content:
        # A line break that was escaped once too often, on its way through a shell.
        content = content.replace("\\n", "\n")
    if not content.isascii():
        content = unicodedata.normalize("NFKC", content)
    by_colon: dict[str, list[str]] = {}
    by_other: dict[str, list[str]] = {}
    for raw in content.casefold().translate(_TYPOGRAPHY).splitlines():
        line = " ".join((_EMPHASIS.sub("", raw) if "_" in raw or "\\" in raw else raw).split())
        line = _BULLET.sub("", line, count=1)
        if ":" in line:
            _add(by_colon, *line.split(":", 1))
        elif len(parts := re.split(r" - |=|\|", line.strip("| "), maxsplit=1)) == 2:
            _add(by_other, *parts)
    # Prose uses dashes too, so a line without a colon counts only where there is none with one.
    return by_other | by_colon


def _add(stated: dict[str, list[str]], label: str, value: str) -> None:
    if "(" in label and len(label) <= _LONGEST_VALUE and (with_unit := _BRACKETED.fullmatch(label.strip())):
        label, value = with_unit[1], f"{value.strip()} ({with_unit[2]})"
    # A label with no value is a heading.
    if value.strip():
        stated.setdefault(normal_label(label), []).append(value.strip())


def normal_label(label: str) -> str:
    return _words(label.casefold().strip(' "')).removesuffix(" id")


def _words(text: str) -> str:
    return " ".join(text.replace("_", " ").replace("-", " ").split())


def states(fact: Fact, value: str) -> bool:
    if len(value) > _LONGEST_VALUE:
        return False
    value = _MAIL_LINK.sub(r"\1", value).rstrip(" .,;").strip(' "')
    if value.startswith("<") and value.endswith(">"):
        value = value[1:-1]
    if _is_spelling(fact, value):
        return True
    if not (bracketed := _BRACKETED.fullmatch(value)):
        return False
    first, second = bracketed[1].strip(' "'), bracketed[2].strip(' "')
    names = {unicodedata.normalize("NFKC", name).casefold().translate(_TYPOGRAPHY) for name in fact.names}
    spelled = [_is_spelling(fact, first), _is_spelling(fact, second)]
    return (
        all(spelled)
        or (spelled[0] and second in names)
        or (spelled[1] and first in names)
        or _is_spelling(fact, f"{first} {second}")
    )


def _is_spelling(fact: Fact, value: str) -> bool:
    match fact.kind:
        case "id":
            return bool(value == fact.value.lower())
        case "text":
            expected = unicodedata.normalize("NFKC", fact.value).casefold().translate(_TYPOGRAPHY).rstrip(".")
            return value == expected if "@" in expected else _words(value) == _words(expected)
        case "date":
            return str(read_date(value)) == str(fact.value)
        case "money":
            return bool(_minor_units(value, fact.currency or "") == fact.value)
    found = _WITH_UNIT.fullmatch(value)
    number = _number(found["number"]) if found else None
    if found is None or number is None:
        return False
    unit = found["unit"]
    match fact.kind:
        case "bps":
            return bool(number * 100 == fact.value if unit in _PERCENT else unit in _BPS and number == fact.value)
        case "percent":
            return unit in ("", *_PERCENT) and number == fact.value
        case "count":
            nouns = {word.removesuffix("s") for word in ("", *fact.names, *fact.label.lower().split())}
            return unit.removesuffix("s") in nouns and number == fact.value


def _minor_units(value: str, currency: str) -> Fraction | None:
    found = _MONEY.fullmatch(value)
    number = _number(found["number"]) if found else None
    if found is None or number is None or (found["sign"] and found["late_sign"]):
        return None
    units = f"{found['before']} {found['after']}"
    named = {_CURRENCY_CODES[word.removesuffix("s")] for word in re.findall(_CURRENCY, units)}
    if named - {currency}:
        return None
    has_decimals = re.search(r"[.,][0-9]{1,2}$", found["number"])
    is_major = not re.search(_MINOR, units) and (named or has_decimals)
    sign = -1 if "-" in (found["sign"], found["late_sign"]) else 1
    scale: int = 10 ** CURRENCIES[currency].decimals if is_major else 1
    return sign * number * scale


def _number(text: str) -> Fraction | None:
    """With any one kind of thousands separator, and one or two decimals after a point or a comma."""
    found = re.fullmatch(r"([0-9]+|[0-9]{1,3}([,._' ])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]{1,2}))?", text)
    if not found or (found[2] and found[2] == found[3]):
        return None
    return Fraction(f"{re.sub('[^0-9]', '', found[1])}.{found[4] or 0}")
