"""The spellings of a fact, as people and models write them.

A value must be wholly one spelling of the fact. That is how a negation, a hedge or a second value fails with no
model to judge it.
"""

import re
import unicodedata
from fractions import Fraction

from arc_crm.core.dates import read_date
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.hubscore.key import NoteFact

_TYPOGRAPHY = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("“”„‘’«»", '"') | dict.fromkeys("*`\u200b"))
BRACKETED = re.compile(r"([^()]+?) ?\(([^()]+)\)")
_MAIL_LINK = re.compile(r"\[([^\[\]]+)\]\(mailto:\1\)")
LONGEST_VALUE = 300

_NUMBER = r"(?P<number>[0-9](?:[0-9,._' ]*[0-9])?)"
_CURRENCY = "|".join([*(code.lower() for code in CURRENCIES), r"us\$|[$€£¥]|dollars?|euros?|pounds?|yen"])
_MINOR = r"(?:in )?minor(?:[ -]units?)?|cents?|pence"
_MAJOR = r"major(?:[ -]units?)?"
_MONEY_UNITS = re.compile(rf"(?:,? ?(?:{_CURRENCY}|{_MINOR})){{0,3}}")
_MONEY = re.compile(
    rf"(?P<sign>[+-])? ?(?P<before>(?:(?:{_CURRENCY}) ?){{0,2}})(?P<late_sign>[+-])?{_NUMBER}"
    rf"(?P<after>{_MONEY_UNITS.pattern})"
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


def spell(fact: NoteFact) -> str:
    """The plainest line that states the fact."""
    return f"{fact.label}: {fact.value}"


def plain(text: str) -> str:
    """The text without its letter case, Unicode form or typography."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return text.casefold().translate(_TYPOGRAPHY)


def words(text: str) -> str:
    """The text with single spaces between its words, also in place of underscores and hyphens."""
    return " ".join(text.replace("_", " ").replace("-", " ").split())


def as_part_of_value(fact: NoteFact, remark: str) -> str | None:
    """What a label's brackets add to the fact's value: its unit, its name or another spelling. Else None."""
    unit = remark.removeprefix("in ")
    if fact.kind == "money":
        unit = re.sub(_MAJOR, str(fact.currency).lower(), unit)
    if _is_unit(fact, unit):
        return unit
    return remark if _is_name(fact, remark) or _is_spelling(fact, remark) else None


def _is_unit(fact: NoteFact, unit: str) -> bool:
    match fact.kind:
        case "money":
            return _MONEY_UNITS.fullmatch(unit) is not None
        case "bps":
            return unit in (*_PERCENT, *_BPS)
        case "percent":
            return unit in ("", *_PERCENT)
        case "count":
            nouns = ("", *fact.names, *fact.label.lower().split())
            return unit.removesuffix("s") in {noun.removesuffix("s") for noun in nouns}
    return False


def _is_name(fact: NoteFact, text: str) -> bool:
    return text in map(plain, fact.names)


def states(fact: NoteFact, value: str) -> bool:
    """Whether a value, already made `plain`, states the fact. Brackets may add its unit, name or another spelling."""
    if len(value) > LONGEST_VALUE:
        return False
    if "[" in value:
        value = _MAIL_LINK.sub(r"\1", value)
    value = value.rstrip(" .,;").strip(' "')
    if value.startswith("<") and value.endswith(">"):
        value = value[1:-1]
    if _is_spelling(fact, value):
        return True
    if not (bracketed := BRACKETED.fullmatch(value)):
        return False
    first, second = bracketed[1].strip(' "'), bracketed[2].strip(' "')
    spelled = [_is_spelling(fact, first), _is_spelling(fact, second)]
    return (
        all(spelled)
        or (spelled[0] and _is_name(fact, second))
        or (spelled[1] and _is_name(fact, first))
        or _is_spelling(fact, f"{first} {second}")
    )


def is_of_kind(fact: NoteFact, value: str) -> bool:
    """Whether a value, already made `plain`, is of the fact's kind, be it right or wrong, and so is no mere remark."""
    value = value[:LONGEST_VALUE].partition("(")[0].strip(' ".,;<>')
    match fact.kind:
        case "id":
            return re.fullmatch(r"[a-z]+-[0-9]+", value) is not None
        case "text" if "@" in fact.value:
            return "@" in value and " " not in value
        case "text":
            return value not in ("yes", "no", "done", "ok", "true", "false")
        case "date":
            return read_date(value) is not None
        case "money":
            return _MONEY.fullmatch(value) is not None
    found = _WITH_UNIT.fullmatch(value)
    return found is not None and _is_unit(fact, found["unit"])


def _is_spelling(fact: NoteFact, value: str) -> bool:
    """Whether the whole value is one way of writing the fact's value."""
    match fact.kind:
        case "id":
            return bool(value == fact.value.lower())
        case "text":
            expected = plain(fact.value).rstrip(".")
            return value == expected if "@" in expected else words(value) == words(expected)
        case "date":
            return str(read_date(value)) == str(fact.value)
        case "money":
            return bool(_minor_units(value, fact.currency or "") == fact.value)
    found = _WITH_UNIT.fullmatch(value)
    number = _number(found["number"]) if found else None
    if found is None or number is None or not _is_unit(fact, found["unit"]):
        return False
    scale = 100 if fact.kind == "bps" and found["unit"] in _PERCENT else 1
    return bool(number * scale == fact.value)


def _minor_units(value: str, currency: str) -> Fraction | None:
    """Reads an amount of money as minor units. None if it is malformed, or names another currency.

    It is taken to be in major units if it names the currency or has decimals, unless it says that it is in minor ones.
    """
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
    """Reads a number, or gives None.

    With any one kind of thousands separator, and one or two decimals after a point or a comma.
    """
    found = re.fullmatch(r"([0-9]+|[0-9]{1,3}([,._' ])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]{1,2}))?", text)
    if not found:
        return None
    whole, separator, point, decimals = found.groups()
    if separator and separator == point:
        return None
    return Fraction(f"{re.sub('[^0-9]', '', whole)}.{decimals or 0}")
