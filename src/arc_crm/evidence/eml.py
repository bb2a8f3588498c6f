"""A mail as an RFC 5322 message with one plain-text part.

The email package encodes the values, but the headers are folded here. Its own folding changes between Python
releases, and it turns a long message id into encoded words, which breaks the thread.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from email import quoprimime
from email.charset import Charset
from email.utils import format_datetime, quote
from itertools import repeat

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.content import describe, split_lines
from arc_crm.evidence.model import Mail, Mailbox

_CRLF = "\r\n"
_FOLD_AT = 76
_LONGEST_LINE = 998
_LONGEST_WORD = _FOLD_AT - len("Subject: ")

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@{_ATOM}(\.{_ATOM})*")
_PHRASE = re.compile(rf"{_ATOM}( {_ATOM})*")
_PLAIN = re.compile(rf"[!-~]{{1,{_LONGEST_WORD}}}( [!-~]{{1,{_LONGEST_WORD}}})*")
_NOT_IN_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_NOT_IN_BODY = re.compile(r"[\ud800-\udfff]")


def render_eml(mail: Mail) -> bytes:
    encoding, body = _body(mail.body)
    headers = {
        "From": _mailbox(mail.sender),
        "To": _mailbox(mail.recipient),
        "Date": [_date(mail.sent_at)],
        "Subject": _subject(mail.subject),
        "Message-ID": [_bracketed(mail.message_id)],
    }
    if mail.references:
        headers["In-Reply-To"] = [_bracketed(mail.references[-1])]
        headers["References"] = [_bracketed(earlier) for earlier in mail.references]
    headers["MIME-Version"] = ["1.0"]
    headers["Content-Type"] = ["text/plain;", "charset=utf-8"]
    headers["Content-Transfer-Encoding"] = [encoding]
    return ("".join(_fold(name, words) for name, words in headers.items()) + _CRLF + body).encode("ascii")


def _fold(name: str, words: list[str]) -> str:
    """One header, with its words spread over as many lines as they need. The first word stays beside the name."""
    lines = [f"{name}:"]
    for index, word in enumerate(words):
        if index > 0 and len(lines[-1]) + 1 + len(word) > _FOLD_AT:
            lines.append("")
        lines[-1] += f" {word}"
    if max(map(len, lines)) > _LONGEST_LINE:
        raise EvidenceError(f"The {name} header has a value too long for a line of {_LONGEST_LINE} characters.")
    return _CRLF.join(lines) + _CRLF


def _check_header(value: str) -> None:
    if found := _NOT_IN_HEADER.search(value):
        raise EvidenceError(f"A mail header can't carry {describe(found[0])}, as in {value!r}.")


def _needs_no_encoding(text: str) -> bool:
    # A reader would decode text that merely looks like an encoded word.
    return not text or (_PLAIN.fullmatch(text) is not None and "=?" not in text)


def _encoded(parts: Iterable[str]) -> list[str]:
    """The parts as RFC 2047 encoded words, each short enough for a line."""
    charset = Charset("utf-8")
    return [word for part in parts for word in charset.header_encode_lines(part, repeat(_LONGEST_WORD)) if word]


def _subject(subject: str) -> list[str]:
    """The words of the Subject header, encoded if need be."""
    _check_header(subject)
    return subject.split() if _needs_no_encoding(subject) else _encoded([subject])


def _mailbox(mailbox: Mailbox) -> list[str]:
    """The words of a From or To header: the name, quoted or encoded if need be, and then the address."""
    name = mailbox.name
    _check_header(name)
    if _needs_no_encoding(name):
        words = (name if not name or _PHRASE.fullmatch(name) else f'"{quote(name)}"').split()
    else:
        words = _encoded([name])
        if len(words) > 1:
            # Some readers, Python's among them, put a space between a name's encoded words, so break where one is.
            words = _encoded(re.findall(" *[^ ]+ *", name))
    return [*words, _bracketed(mailbox.address)]


def _bracketed(address: str) -> str:
    """An address or a message id in angle brackets. The two share a syntax, and have no encoded form."""
    if not _ADDRESS.fullmatch(address) or "=?" in address:
        raise EvidenceError(f"A mail header can't carry {address!r}, which isn't a plain ASCII name@domain.")
    return f"<{address}>"


def _date(sent_at: datetime) -> str:
    offset = sent_at.utcoffset()
    if offset is None or offset % timedelta(minutes=1) or sent_at.microsecond or sent_at.year < 1900:
        raise EvidenceError(
            f"A mail can't be dated {sent_at.isoformat()}: "
            "it needs whole seconds, a time zone in whole minutes and a year from 1900."
        )
    return format_datetime(sent_at)


def _body(text: str) -> tuple[str, str]:
    """The transfer encoding, and the body in it."""
    if found := _NOT_IN_BODY.search(text):
        raise EvidenceError(f"A mail can't carry {describe(found[0])}.")
    lines = split_lines(text)
    body = _CRLF.join(lines) + _CRLF
    if all(re.fullmatch(r"[\t -~]*", line) and len(line) <= _LONGEST_LINE for line in lines):
        return "7bit", body
    # The encoder takes one character for each byte.
    return "quoted-printable", quoprimime.body_encode(body.encode().decode("latin-1"), eol=_CRLF)
