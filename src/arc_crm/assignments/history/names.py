"""Invented people, firms, places and products."""

import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from arc_crm.core.dice import Dice

_GIVEN = (
    "Aaron Abena Adaeze Agnes Ailsa Amara Anders Anika Arjun Astrid Beatriz Bilal Björn Bridget Callum Carmen Cathal "
    "Célia Chidi Clara Connor Daria Declan Dina Dominic Edith Elif Emeka Esther Farah Felix Fiona Freya Gareth Gideon "
    "Greta Halima Hamish Hannah Hugo Idris Imogen Inês Isaac Ivan Jasmine Joanna Jonas Karim Katya Keziah Kieran Lars "
    "Leila Lewis Lorna Luca Maeve Malik Marta Martin Mei Miriam Nadia Naomi Neil Nikhil Noémie Olive Omar Oscar "
    "Paloma Patrick Petra Priya Quentin Rafael Renée Rhys Rosalind Ruth Samir Sanna Simon Sofia Stefan Tamsin Theo "
    "Tobias Tomáš Una Vikram Wendy Xavier Yasmin Yusuf Zainab Zoë"
)
_FAMILY = (
    "Abernethy Achebe Adler Åkerlund Almeida Ashworth Baptiste Barlow Bélanger Bergström Bhatt Blackwood Brennan "
    "Calloway Carvalho Chaudhry Corriveau Costello Dalgleish Demir Drummond Dunmore Eklund Ellery Eskildsen "
    "Fairweather Farrow Fernández Fitzwilliam Forsyth Galbraith Garrick Grünewald Haddad Halloran Hartigan Hollowell "
    "Huxley Ibarra Ingram Iwuchukwu Jansen Jardine Joshi Kaminski Kearney Khoury Kovacs Lacey Larkin Lefèvre "
    "Lindqvist Lockhart Macready Mahlangu Marchetti Mensah Moreau Muñoz Nakagawa Naylor Nováček Nyberg Oakes Okonjo "
    "Olawale Ormerod Öztürk Paget Pemberton Petrov Prentice Quarrie Quigley Raghunath Rasmussen Redfern Rinaldi "
    "Sandoval Sayer Sheridan Sokolov Stroud Szabo Tanaka Tennant Thackeray Trevino Underhay Upton Valente Vasquez "
    "Verhoeven Wainwright Whitlock Wójcik Yardley Yilmaz Zeller Zhou"
)
_STEM_STARTS = (
    "Alder Amber Ash Bar Bel Birch Bram Brin Cael Cal Car Clay Cor Crow Dal Dar Dun Eld Elm Fal Fen Fern Gal Gar Glen "
    "Hal Har Hazel Hol Isen Jor Kel Kest Kirk Lang Lark Lin Lun Mar Mer Mor Ner Nor Oak Orr Pel Pen Quen Rav Red Ros "
    "Sal Sel Sor Stan Tal Thorn Tre Ul Val Ver Wen West Wil Wyn Yar Zel"
)
_STEM_ENDS = (
    "ava bourne brook bury by combe croft dale den field ford gate garth haven holm hurst ivar leigh low mere mont "
    "moor ora quist ridge shaw stead stone thorpe ton vane wick worth"
)
SECTORS = {
    "logistics": ("Freight", "Logistics", "Haulage"),
    "healthcare": ("Clinics", "Care", "Medical"),
    "construction": ("Construction", "Roofing", "Civils"),
    "food": ("Foods", "Dairies", "Bakeries"),
    "energy": ("Energy", "Solar", "Power"),
    "retail": ("Stores", "Retail", "Outfitters"),
    "manufacturing": ("Ceramics", "Instruments", "Packaging"),
    "hospitality": ("Hotels", "Inns", "Catering"),
    "travel": ("Coaches", "Rail", "Ferries"),
    "facilities": ("Facilities", "Cleaning", "Lifts"),
}
"""Each sector, and what its firms put in their names."""
CITIES = (
    "Aberdeen", "Antwerp", "Belfast", "Bergen", "Bilbao", "Bristol", "Cardiff", "Cork", "Derby", "Dundee", "Exeter",
    "Galway", "Ghent", "Graz", "Hull", "Leeds", "Leiden", "Lyon", "Malmö", "Norwich", "Porto", "Tampere", "York",
)  # fmt: skip
PRODUCTS = {
    "RTA": "Rota",
    "RTP": "Rota Plus",
    "FLD": "Fieldbook",
    "FLP": "Fieldbook Pro",
    "INS": "Insight",
    "INC": "Insight Classic",
    "DSP": "Dispatch",
    "DSL": "Dispatch Lite",
}
PROJECTS = ("training package", "integration project", "report pack", "site onboarding")
"""The one-off services that the firm sells."""
SUCCESSORS = {"RTA": "RTP", "FLD": "FLP", "INC": "INS", "DSL": "DSP"}
"""The older products, and what could take each one's place."""


@dataclass(frozen=True)
class Person:
    """A member of the firm's staff or a client's, or anyone else who is named."""

    name: str
    title: str
    email: str

    @property
    def first(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def last(self) -> str:
        return self.name.partition(" ")[2]

    @property
    def address(self) -> str:
        """As in the header of a mail. Their many messages share one copy of it."""
        return sys.intern(f"{self.name} <{self.email}>")

    @property
    def byline(self) -> str:
        return sys.intern(f"{self.name}, {self.title}")


class Names:
    """Draws names, each of them once."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._taken: set[str] = set()

    def stem(self) -> str:
        """Draws the word by which a firm is known."""
        return self._unused(_words(_STEM_STARTS), _words(_STEM_ENDS), "")

    def person(self, title: str, domain: str, name: str | None = None) -> Person:
        """A person with an address at the domain that is made from their name, which is drawn unless it is given."""
        name = name or self.full_name()
        return Person(name, title, f"{'.'.join(map(_plain, name.split()))}@{domain}")

    def full_name(self, given: Sequence[str] = (), family: Sequence[str] = (), unlike: Sequence[str] = ()) -> str:
        """Draws an unused full name, whose given name is not among `unlike`.

        Each part comes from the list that is given for it, or else from all the names.
        """
        firsts = given or _words(_GIVEN)
        firsts = [name for name in firsts if name not in unlike] if unlike else firsts
        return self._unused(firsts, family or _words(_FAMILY), " ")

    def _unused(self, firsts: Sequence[str], lasts: Sequence[str], between: str) -> str:
        name = f"{self._dice.pick(firsts)}{between}{self._dice.pick(lasts)}"
        while name in self._taken:
            name = f"{self._dice.pick(firsts)}{between}{self._dice.pick(lasts)}"
            if name in self._taken and len(self._taken) > 4000:
                # Only a company far larger than any tier's runs short of names.
                name += f"-{self._dice.pick(lasts)}"
        self._taken.add(name)
        return name


@cache
def _words(text: str) -> list[str]:
    return text.split()


@cache
def _plain(word: str) -> str:
    """The word in lower-case ASCII, without its accents."""
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode().lower()
