"""Voices: each person's own way of writing, which stays the same in all their mail, tickets and chat."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from arc_crm.assignments.history.history import Pool
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.composing import compose, shared_words
from arc_crm.core.dice import Dice

# A capital that only begins a sentence. One before another capital may begin a name.
_FIRST_LETTER = re.compile(r"(?:^|(?<=[.?!] ))[A-Z](?=[a-z']*(?: [^A-Z]|,))", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Manner:
    """One person's voice, and their habits within it."""

    voice: str
    greeting: str
    sign_off: str
    most_background: int
    is_courteous: bool
    quotes: bool


class Voices:
    """Draws each person's manner when they first write, and puts words into it."""

    def __init__(self, pool: Pool, dice: Dice) -> None:
        self._pool, self._dice = pool, dice
        self._voices = shared_words("voices")
        self._names = [name for name, voice in self._voices.items() for _ in range(voice["weight"])]
        self._manners: dict[Person, Manner] = {}

    def of(self, person: Person) -> Manner:
        if person not in self._manners:
            dice, voice = self._dice, self._voices[name := self._dice.pick(self._names)]
            greeting, sign_off = (dice.pick(voice[habit][self._pool]) for habit in ("greetings", "sign_offs"))
            is_courteous, quotes = dice.chance(voice["courtesy"]), dice.chance(voice["quoting"])
            self._manners[person] = Manner(name, greeting, sign_off, voice["background"], is_courteous, quotes)
        return self._manners[person]

    def reworded(self, person: Person, place: str, text: str) -> str:
        """The text as this person would type it there. Speech and announcements stay as they are."""
        if place in ("call", "#announcements"):
            return text
        name = self.of(person).voice
        if "swaps" in self._voices[name]:
            pattern, swaps = _swaps(name)
            text = pattern.sub(lambda found: compose(swaps[found[0]], {}, self._dice), text)
        return _FIRST_LETTER.sub(lambda found: found[0].lower(), text) if "lower_case" in self._voices[name] else text


@cache
def _swaps(voice: str) -> tuple[re.Pattern[str], Mapping[str, str]]:
    """What finds the words that a voice swaps, and what it puts for each, also at the start of a sentence."""
    swaps: dict[str, str] = shared_words("voices")[voice]["swaps"]
    capitalised = {
        old[0].upper() + old[1:]: re.sub(r"(?:^|(?<=[\[|]))[a-z]", lambda letter: letter[0].upper(), new)
        for old, new in swaps.items()
    }
    swaps = capitalised | swaps
    words = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    # In a question such as "don't you?", the long form would be wrong.
    return re.compile(rf"\b(?:{words})\b(?!['-])(?!(?<=n't) (?:I|we|you|it|they|there)\b)"), swaps
