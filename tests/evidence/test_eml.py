from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from email import message_from_bytes, policy

import pytest

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Mailbox
from arc_crm.evidence.readback import require_same_text
from arc_crm.evidence.render import render
from tests.evidence.samples import MAIL, PROSE


def read(**changes):
    mail = replace(MAIL, **changes)
    native = render(mail)
    require_same_text(mail.media_type, native, mail.text)
    return message_from_bytes(native, policy=policy.strict)


def test_only_a_reply_has_threading_headers():
    reply, opening = read(), read(references=())
    assert reply["In-Reply-To"] == "<second@harbor.example>"
    assert reply["References"] == "<first@nordlicht.example> <second@harbor.example>"
    assert (opening["In-Reply-To"], opening["References"]) == (None, None)
    assert not reply.is_multipart()


def test_a_long_message_id_is_neither_encoded_nor_broken():
    long_id = "a" * 120 + "@harbor.example"
    assert render(replace(MAIL, message_id=long_id, references=(long_id,))).count(f"<{long_id}>".encode()) == 3


@pytest.mark.parametrize("subject", ["", PROSE * 20, "x" * 2000, "Счёт " * 40, "=?utf-8?q?a?=", " a  b"], ids=len)
def test_a_subject_survives_exactly_in_short_lines(subject):
    assert read(subject=subject)["Subject"] == subject
    assert max(map(len, render(replace(MAIL, subject=subject)).splitlines())) <= 76


@pytest.mark.parametrize("name", ["", "Müller, Zoë", 'J. "Jo" <a\\b>', "Александра Константинопольская"])
def test_a_name_survives(name):
    (mailbox,) = read(sender=Mailbox(name, "a@b.example"))["From"].addresses
    assert mailbox.display_name.split() == name.split()


@pytest.mark.parametrize("body", ["", "plain\n\ntext ", PROSE * 100, "é" * 3000, "a=\n=41 é \nb\x85c"], ids=len)
def test_a_body_survives_exactly(body):
    assert read(body=body).get_content().replace("\r\n", "\n") == body + "\n"


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n", "\x85", "\u2028"])
def test_a_line_break_in_any_header_is_refused(line_break):
    value = f"a@b.example{line_break}"
    for changes in (
        {"subject": value},
        {"sender": Mailbox(value, "a@b.example")},
        {"recipient": Mailbox("A", value)},
        {"message_id": value},
        {"references": (value, "a@b.example")},
    ):
        with pytest.raises(EvidenceError, match="header can't carry"):
            render(replace(MAIL, **changes))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sent_at": datetime(2026, 3, 9)}, "time zone"),
        ({"sent_at": datetime(2026, 3, 9, microsecond=1, tzinfo=UTC)}, "whole seconds"),
        ({"sent_at": datetime(2026, 3, 9, tzinfo=timezone(timedelta(seconds=30)))}, "whole minutes"),
        ({"sender": Mailbox("Zoë", "zoë@b.example")}, "name@domain"),
        ({"message_id": "no-domain"}, "name@domain"),
        ({"message_id": "a" * 1000 + "@b.example"}, "too long"),
        ({"body": "\ud800"}, r"U\+D800"),
    ],
)
def test_what_a_message_cannot_carry_is_refused(changes, reason):
    with pytest.raises(EvidenceError, match=reason):
        render(replace(MAIL, **changes))
