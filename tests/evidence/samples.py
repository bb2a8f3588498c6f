"""Documents that the tests share."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from arc_crm.evidence.model import Block, Grid, Heading, Mail, Mailbox, Paragraph, Pdf, Workbook

ISSUED_ON = date(2026, 3, 9)
PROSE = "The prices below hold for thirty days and exclude tax. Delivery follows a signed order. "

QUOTE = (
    Paragraph("Attn: Zoë Łukasiewicz\nΑθηνά Παπαδοπούλου\nДмитрий Соколов"),
    Heading("Terms & <b>conditions</b>"),
    Paragraph(PROSE * 3 + "Pay €1,200 (net) | see C:\\orders &amp; reply."),
    Heading("Line items"),
    Grid(
        ("SKU", "Description", "Quantity", "Unit price", "Ships"),
        (
            (
                "PMP-200",
                "Dosing pump, with a stainless head and two years of service",
                12,
                Decimal("1480.50"),
                ISSUED_ON,
            ),
            ("VLV-7", "Ball valve", 1500, Decimal("3.125"), date(2026, 11, 30)),
            ("", "Rebate", 1, Decimal("-250.00"), "on order"),
        ),
    ),
)

LONG_CONTENT = {
    "long line": (Paragraph(PROSE * 300),),
    "long word": (Paragraph("".join(map(str, range(2000)))),),
    "long heading": (Heading(PROSE * 80), Paragraph("After.")),
    "many rows": (Grid(("Item", "Count"), tuple((f"Item {n}", n) for n in range(400))),),
    "tall row": (
        Grid(("Clause", "Ours", "Theirs", "Fee"), (("4.1", PROSE * 40, PROSE.upper() * 9, 75), ("4.2", "a", "b", 5))),
    ),
    "tall header": (Grid((PROSE * 90, "Fee"), (("a", 1),)),),
    "long word in a cell": (Grid(("Link", "Fee"), (("https://example.com/" + "w" * 400, Decimal("1234567.89")),)),),
    "many columns": (Grid(tuple(f"Warehouse{n}" for n in range(14)), (tuple(range(10_000, 10_014)),)),),
}

MAIL = Mail(
    sender=Mailbox("Zoë Müller", "zoe@nordlicht.example"),
    recipient=Mailbox('O\'Neil, Pat "PJ"', "pat@harbor.example"),
    sent_at=datetime(2026, 3, 9, 14, 5, tzinfo=timezone(timedelta(hours=5, minutes=30))),
    subject="Re: Προσφορά for the Zürich plant, revised after Thursday's call about delivery and payment",
    body="Hello Pat,\n\nFrom April the price is €1,480.50 = list less 5%.\n.\n-- \nZoë",
    message_id="third@nordlicht.example",
    references=("first@nordlicht.example", "second@harbor.example"),
)


def pdf(*blocks: Block) -> Pdf:
    return Pdf("Nordlicht Geräte GmbH", "Quotation Q-1042", ISSUED_ON, blocks)


def workbook(*blocks: Block) -> Workbook:
    return Workbook("Nordlicht Geräte GmbH", "Quotation Q-1042", ISSUED_ON, blocks)


def one_cell(value) -> Grid:
    return Grid(("Value",), ((value,),))


ONE_OF_EACH = {"quote.pdf": pdf(*QUOTE), "quote.xlsx": workbook(*QUOTE), "reply.eml": MAIL}
EVERY_SAMPLE = ONE_OF_EACH | {
    f"{name}.{document.extension}": document
    for name, blocks in LONG_CONTENT.items()
    for document in (pdf(*blocks), workbook(*blocks))
}
