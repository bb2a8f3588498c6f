"""Invented people, firms, places and products. `written/handle` gives the ASCII form where one can't be derived."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from arc_crm.core.dice import Dice

# Each group's given and family names agree in script and grammatical gender.
_PEOPLE = (
    (
        "Amara Beatriz Callum Dariela Emeka Farah Gideon Halima Imogen Jonas Keziah Leopold Mirela Nikhil Odalys Priya "
        "Quentin Rosalind Sunniva Tobias Ulrike Vikram Wendeline Xavier Yusuf Zainab",
        "Abernoth Baptiste Corriveau Dunmore Eskildsen Fairweather Galbraith Hollowell Iwuchukwu Jardine Kowalczyk "
        "Lindqvist Marchetti Nakagawa Okonjo Pemberly Quarrie Raghunath Stroud Tennant Underhay Vasquez Whitlock",
    ),
    (
        "Anaïs Björn Célia Dávid Élodie François Gaëlle Håkon Inês Joaquín Łucja/lucja Maëlys Noémie Óscar Renée "
        "Søren/soren Tomáš Zoë",
        "Åkerlund Bélanger Černý Doğan Échevarría Fernández Grünewald Højgaard/hojgaard Jääskelä Lefèvre Muñoz "
        "Nováček Öztürk Peñaranda Sæther/saether Thériault Vörös Wójcik",
    ),
    (
        "Ελένη/eleni Δήμητρα/dimitra Σοφία/sofia Ειρήνη/eirini Χριστίνα/christina",
        "Βλαχάκη/vlachaki Καραλή/karali Μανωλάκου/manolakou Ζερβού/zervou Τσολάκη/tsolaki",
    ),
    (
        "Богдан/bogdan Дмитро/dmytro Стоян/stoyan Мирослав/miroslav Тарас/taras",
        "Веселинов/veselinov Гайдук/haiduk Ковальчук/kovalchuk Радулов/radulov Лисенко/lysenko",
    ),
)
_STEM_STARTS = (
    "Alder Ash Bram Brin Cael Cor Dun Eld Fal Fen Gal Glen Hal Hart Isen Jor Kel Kest Lark Lun Mar Mor Nor Oak Orr "
    "Pel Quen Rav Ros Sel Sor Tal Thorn Ul Val Ver Wen Wyn Yar Zel Bré Cœl/coel Düs Évr Kjø/kjo Mür Søl/sol Ván"
)
_STEM_ENDS = "ava bourne brook dale dora essa ford gate haven holm ion ivar mere mont ora quist stead tide vane wick"
_OTHER_SCRIPTS = (
    "Αιγιαλίς/aigialis Θαλασσίδα/thalassida Κυμοθόη/kymothoi Ηλιοτρόπι/iliotropi "
    "Зорница/zornitsa Белокамен/belokamen Светлогор/svetlogor Дунавец/dunavets"
)
_LEGAL_FORMS = ("Ltd", "GmbH", "SA", "BV", "Inc", "AB", "SpA", "Oy")

INDUSTRIES = (
    "Marine", "Logistics", "Foods", "Textiles", "Robotics", "Clinics", "Energy", "Glassworks",
    "Rail", "Packaging", "Optics", "Timber", "Dairies", "Ceramics", "Freight", "Instruments",
)  # fmt: skip
AFFILIATES = ("Services", "Holdings", "International", "Trading", "Systems", "Partners")
CITIES = {
    "West": ("Lyon", "Porto", "Nantes", "Bilbao", "Ghent", "Cork", "Bristol", "Málaga"),
    "North": ("Malmö", "Tampere", "Aarhus", "Bergen", "Tartu", "Umeå", "Gdańsk", "Kiel"),
    "Central": ("Graz", "Brno", "Zürich", "Leipzig", "Kraków", "Győr", "Basel", "Linz"),
    "South": ("Patras", "Plovdiv", "Bari", "Split", "Varna", "Turin", "İzmir", "Cluj"),
}
TERRITORIES = tuple(CITIES)
STREETS = ("Harbour Road", "Foundry Lane", "Canal Street", "Orchard Way", "Station Square", "Mill Quay", "Linden Row")
JOB_TITLES = ("Buyer", "Finance Manager", "Head of Operations", "IT Lead", "Legal Counsel", "Plant Manager")
PRODUCTS = (
    ("PLT", "Platform seat"),
    ("ANL", "Analytics seat"),
    ("FLD", "Field app licence"),
    ("SUP", "Priority support unit"),
    ("GTW", "Site gateway"),
    ("SNS", "Sensor pack"),
    ("TRN", "Training day"),
    ("ARC", "Archive block"),
    ("API", "Integration connector"),
    ("SBX", "Sandbox environment"),
)


@dataclass(frozen=True)
class Word:
    """A word of a name: as it is written, and as its ASCII handle."""

    written: str
    handle: str


@cache
def _words(text: str) -> tuple[Word, ...]:
    """Reads a list of words that are parted by spaces. Each is `written` or `written/handle`."""
    return tuple(Word(word.partition("/")[0], handle(word.rpartition("/")[2])) for word in text.split())


def handle(text: str) -> str:
    """Text as it would stand in an address or a file name: lower-case ASCII words, joined by hyphens."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join("".join(letter if letter.isalnum() else " " for letter in letters).split())


@dataclass(frozen=True)
class PersonName:
    """An invented person. `group` is the position, in `_PEOPLE`, of the lists that their names come from."""

    first: Word
    last: Word
    group: int

    @property
    def name(self) -> str:
        return f"{self.first.written} {self.last.written}"

    def email(self, domain: str) -> str:
        return f"{self.first.handle}.{self.last.handle}@{domain}"


@dataclass(frozen=True)
class FirmName:
    """An invented firm, named by its stem, industry, affiliate word if any, and legal form, in that order."""

    stem: Word
    industry: str
    legal_form: str
    affiliate: str = ""

    @property
    def short_name(self) -> str:
        return f"{self.stem.written} {self.industry} {self.affiliate}".strip()

    @property
    def name(self) -> str:
        return f"{self.short_name} {self.legal_form}"

    @property
    def domain(self) -> str:
        return f"{self.stem.handle}-{self.industry}-{self.affiliate}".lower().strip("-") + ".example"


class NamePicker:
    """Draws the people and the firms of one task."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._stems: set[str] = set()

    def person(self) -> PersonName:
        group = self._dice.pick((0, 0, 0, 0, 1, 1, 1, 2, 3))
        given, family = _PEOPLE[group]
        return PersonName(self._dice.pick(_words(given)), self._dice.pick(_words(family)), group)

    def namesake(self, person: PersonName) -> PersonName:
        """Somebody else with the same family name."""
        others = [word for word in _words(_PEOPLE[person.group][0]) if word != person.first]
        return PersonName(self._dice.pick(others), person.last, person.group)

    def firm(self) -> FirmName:
        """Draws a firm. No two share a stem, so the only look-alikes are those that a workflow makes."""
        while True:
            start, end = self._dice.pick(_words(_STEM_STARTS)), self._dice.pick(_words(_STEM_ENDS))
            stem = Word(start.written + end.written, start.handle + end.handle)
            if self._dice.chance(0.1):
                stem = self._dice.pick(_words(_OTHER_SCRIPTS))
            if len(self._stems) > 500:
                # The plain stems would run out in a very large world.
                extra = self._dice.pick(_words(_STEM_ENDS))
                stem = Word(f"{stem.written}-{extra.written.title()}", f"{stem.handle}-{extra.handle}")
            if stem.handle not in self._stems:
                self._stems.add(stem.handle)
                return FirmName(stem, self._dice.pick(INDUSTRIES), self._dice.pick(_LEGAL_FORMS))
