"""The PDF's fonts: which characters they can draw, how wide text is, and where lines break."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from io import BytesIO

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.content import describe, split_lines

REGULAR = "DejaVuSans"
BOLD = "DejaVuSans-Bold"

_EMPTY_GLYPHS = "\N{BRAILLE PATTERN BLANK}\N{OBJECT REPLACEMENT CHARACTER}"


@cache
def load_font(name: str) -> TTFont:
    """Loads one of the package's fonts, and registers it with ReportLab."""
    font = TTFont(name, BytesIO((files("arc_crm.evidence") / "fonts" / f"{name}.ttf").read_bytes()))
    registerFont(font)
    return font


@cache
def _obstacle(character: str, font: str) -> str | None:
    """Why a PDF can't carry the character in this font, or None if it can."""
    category = unicodedata.category(character)
    if unicodedata.bidirectional(character) in ("R", "AL", "AN"):
        return "right-to-left script isn't laid out"
    if category.startswith("M"):
        return "combining marks aren't positioned, so use a precomposed letter"
    if not load_font(font).face.charToGlyph.get(ord(character)):
        return f"the font {font} lacks it"
    if category.startswith("C") or category in ("Zl", "Zp") or character in _EMPTY_GLYPHS:
        return "it has no standard visible form"
    if ord(character) > 0xFFFF:
        # ReportLab would draw it, but would map it back to the wrong text.
        return "characters above U+FFFF can't be extracted again"
    return None


@dataclass(frozen=True)
class Style:
    """How text is set: its font, size and colour, and its `leading`, the height of a line. Lengths are in points."""

    font: str
    size: float
    leading: int
    colour: str = "#1a1a1a"

    def lines(self, text: str) -> list[str]:
        """The text's own lines, not yet wrapped. Raises EvidenceError if any character can't be drawn."""
        lines = [line.expandtabs(4).rstrip(" ") for line in split_lines(text)]
        for character in dict.fromkeys("".join(lines)):
            if obstacle := _obstacle(character, self.font):
                raise EvidenceError(f"A PDF can't carry {describe(character)}: {obstacle}.")
        return lines

    def width(self, line: str) -> float:
        return load_font(self.font).stringWidth(line, self.size)

    def wrap(self, text: str, width: float) -> list[str]:
        """The text as lines that fit the width.

        It breaks at spaces, and within a word only if the word is wider than a whole line.
        """
        wrapped = []
        for line in self.lines(text):
            current = ""
            for word in re.findall(" *[^ ]+", line):
                if self.width(current + word) <= width:
                    current += word
                    continue
                if current:
                    wrapped.append(current)
                current = ""
                for character in word.lstrip(" "):
                    if current and self.width(current + character) > width:
                        wrapped.append(current)
                        current = ""
                    current += character
            wrapped.append(current)
        return wrapped
