import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_crm.core.money import CURRENCIES, spell_money
from arc_crm.workflows.hubscore.facts import states
from arc_crm.workflows.hubscore.key import NoteFact
from arc_crm.workflows.hubscore.note_lines import NoteLines

AMOUNT = NoteFact("Amount", "money", 1_350_000, "USD")
CHANGE = NoteFact("Change", "money", -1200, "EUR")
YEN = NoteFact("Amount", "money", 13_500, "JPY")
QUOTE = NoteFact("New quote", "id", "Q-431")
CLIENT = NoteFact("Employer", "id", "CL-1", names=("Évrion Rail Oy",))
DISCOUNT = NoteFact("Discount", "bps", 1500)
STAGE = NoteFact("Stage", "text", "closed_won")
EMAIL = NoteFact("Email", "text", "a_b@c-d.example")
CHANCE = NoteFact("New probability", "percent", 40)
MOVED = NoteFact("Accounts moved", "count", 12, names=("clients",))
DAY = NoteFact("Valid until", "date", "2027-03-04")


def holds(fact, content):
    values = NoteLines(content).values_for(fact)
    return bool(values) and all(states(fact, value) for value in values)


def cases(*groups):
    return [(fact, line) for fact, lines in groups for line in lines.split(" ¦ ")]


@pytest.mark.parametrize(
    ("fact", "content"),
    cases(
        (
            AMOUNT,
            "Amount: 1350000 ¦ amount : 1,350,000 ¦ AMOUNT: $13,500.00 ¦ Amount: 13,500.00 USD ¦ Amount: USD 13500",
        ),
        (
            AMOUNT,
            "- **Amount:** 1350000 minor units. ¦ 2) _Amount_: `1350000` ¦ Amount: 13.500,00 $ ¦ Amount: 13500.00",
        ),
        (AMOUNT, "Amount: 1350000 ($13,500.00) ¦ Amount (minor units): 1350000 ¦ Amount: 1350000 (USD minor units)"),
        (AMOUNT, "Amount — 1\u00a0350\u00a0000 ¦ | Amount | 1350000 | ¦ Amount - see below\r\nAmount: 1350000 cents"),
        (AMOUNT, "Done.\\nAmount: 1350000\\nBye ¦ Amount: 1350000\nAmount: $13,500"),
        (CHANGE, "Change: -1200 ¦ Change: −€12.00 ¦ Change: €-12 ¦ Change: –1,200 ¦ Change: -12,00 EUR"),
        (YEN, "Amount: 13500 ¦ Amount: ¥13,500 ¦ Amount: 13,500 JPY"),
        (QUOTE, "New quote: Q-431 ¦ • new_quote_id: q‑431. ¦ New Quote: “Q–431”"),
        (CLIENT, "Employer: CL-1 (Évrion Rail Oy) ¦ Employer: Évrion Rail Oy (CL-1)"),
        (
            DISCOUNT,
            "Discount: 1500 ¦ Discount: 15% ¦ Discount: 15.00 % ¦ Discount: 1,500 bps ¦ Discount: 15% (1500 bps)",
        ),
        (STAGE, "Stage: closed_won ¦ Stage: Closed Won ¦ Stage: *closed-won*"),
        (EMAIL, "Email: A_B@c-d.example ¦ Email: <a_b@c-d.example> ¦ Email: [a_b@c-d.example](mailto:a_b@c-d.example)"),
        (DAY, "Valid until: 2027-03-04 ¦ Valid until: 4 March 2027 ¦ Valid until: Mar 4th, 2027"),
        (CHANCE, "New probability: 40 ¦ New probability: 40% ¦ New probability: 40.0 per cent"),
        (MOVED, "Accounts moved: 12 ¦ Accounts moved: 12 accounts ¦ Accounts moved: 12 clients"),
        (AMOUNT, 'Amount: １３５００００ ¦ Amount: 13,500 dollars ¦ "Amount": 1350000 ¦ Amount ("in USD"): 13,500'),
        (AMOUNT, r"Amount: _1350000_ ¦ Amount: \$13,500.00"),
        (CLIENT, 'Employer: "CL-1" ("Évrion Rail Oy")'),
        (NoteFact("Firm", "text", "Acme Inc."), "Firm: Acme Inc. ¦ Firm: Acme Inc"),
        (NoteFact("E-mail", "text", "a@b.example"), "E-mail: a@b.example"),
        # Brackets in a label hold a unit, a name or a spelling. Anything else makes another label.
        (AMOUNT, "Amount (USD): 13,500.00 ¦ Amount (in USD): 13,500 ¦ Amount (major units): 13500"),
        (AMOUNT, "Amount ($13,500.00): 1350000 ¦ Amount (USD):\nAmount: 1350000 ¦ Amount (1350000): $13,500.00"),
        (AMOUNT, "Amount (before discount): 9\nAmount: 1350000 ¦ Amount (not counting tax): 9\nAmount = 1350000"),
        (DISCOUNT, "Discount (%): 15 ¦ Discount (basis points): 1500 ¦ Discount: 15%\nDiscount (USD): 2,382.35"),
        (CHANCE, "New probability (%): 40"),
        (AMOUNT, "Amount: 1350000\nAmount (revised): 1350000 ¦ Amount: 1350000\nAmount (updated, in USD): 13,500"),
        (AMOUNT, "Amount: 1350000\nAmount (estimated tax): 9 ¦ Amount: 1350000\nAmount (before the update): 9"),
        (AMOUNT, "Amount: 1350000\nAmount (verified): matches Q-431 ¦ Amount: 1350000\nAmount (current): 9"),
        (AMOUNT, "Amount: 1350000\nAmount (updated): 2027-03-04 ¦ Amount: 1350000\nAmount (fixed): 9"),
        (STAGE, "Stage: closed_won\nStage (confirmed): yes ¦ Stage: closed_won\nStage (updated on): 4 March"),
        (QUOTE, "New quote: Q-431\nNew quote (verified): read back ¦ New quote: Q-431\nNew quote (second): Q-432"),
        (EMAIL, "Email: a_b@c-d.example\nEmail (confirmed): by a_b@c-d.example today"),
        (DISCOUNT, "Discount: 1500\nDiscount (verified): 2 approvals"),
        (DAY, "Valid until: 2027-03-04\nValid until (amended): as asked"),
        (MOVED, "Accounts moved (accounts): 12 ¦ Accounts moved (West): 5\nAccounts moved: 12"),
        (CLIENT, "Employer (Évrion Rail Oy): CL-1 ¦ Employer (former): CL-2\nEmployer: CL-1"),
        (AMOUNT, r"Done.\r\nAmount: 1350000\r\nBye ¦ Done.\rAmount: 1350000\rBye"),
        (AMOUNT, 'Done.\nSee below.\\nAmount: 1350000\\nBye ¦ Amount: 1350000\nIt had said "Done.\\nAmount: 9".'),
        (AMOUNT, "| Amount: | 1350000 | ¦ |**Amount:**|1350000| ¦ Amount: | 1350000 ¦ | Amount: 1350000 |"),
    ),
)
def test_spellings_that_state_the_fact(fact, content):
    assert holds(fact, content)


@pytest.mark.parametrize(
    ("fact", "content"),
    cases(
        (AMOUNT, "Amount: $1,350,000 ¦ Amount: 13500 ¦ Amount: €13,500.00 ¦ Amount: 1350001 ¦ Amount: -1350000"),
        (
            AMOUNT,
            "Amount: not 1350000 ¦ Amount: 1350000? ¦ Amount: about 1350000 ¦ Amount: ~1350000 ¦ Amount: 1350000 or 9",
        ),
        (
            AMOUNT,
            "Amount: ~~1350000~~ ¦ Amount: 1350000 (maybe) ¦ Amount (not): 1350000 ¦ Amount: 1350000 ($14,000.00)",
        ),
        (AMOUNT, "Amount: 9\nAmount: 1350000 ¦ Not the amount: 1350000 ¦ The amount is 1350000 ¦ Amount: 13,50,000"),
        (AMOUNT, "Amount: <1350000 ¦ Amount: >1350000"),
        (CHANGE, "Change: 1200 ¦ Change: --1200 ¦ Change: +€12.00"),
        (YEN, "Amount: ¥135 ¦ Amount: 135.00"),
        (QUOTE, "New quote: Q-43 ¦ New quote: Q-4310 ¦ New quote: Q-431, Q-432 ¦ New quote: Q-431 (Q-432)"),
        (CLIENT, "Employer: CL-1 (wrong) ¦ Employer: Évrion Rail Oy"),
        (DISCOUNT, "Discount: 15 ¦ Discount: 1500% ¦ Discount: 15 bps ¦ Discount: up to 15%"),
        (EMAIL, "Email: ab@c-d.example ¦ Email: a-b@c-d.example"),
        (DAY, "Valid until: 03/04/2027 ¦ Valid until: 2027-04-03"),
        (AMOUNT, "Amount: <13500000 ¦ Amount: 13,500,00"),
        (DISCOUNT, "Discount: 1,5,0"),
        (CHANCE, "New probability: 4000 ¦ New probability: 0.4% ¦ New probability: 40 bps ¦ New probability: forty"),
        (MOVED, "Accounts moved: 13 ¦ Accounts moved: 12 or so ¦ Accounts moved: 12%"),
        (AMOUNT, "Amount (before discount): 1350000 ¦ Amount (USD): 1350000 ¦ Amount (minor units): 13500"),
        (AMOUNT, "Amount: 1350000\nAmount (USD): 9.00 ¦ Amount: 1350000\nAmount (in EUR): 13,500.00"),
        (AMOUNT, "Amount: 1350000\nAmount (maybe): 9 ¦ Amount: 1350000\nAmount (corrected): 9 ¦ Amount (?): 1350000"),
        (AMOUNT, "Amount: 1350000\nAmount (revised): 9 ¦ Amount: 1350000\nAmount (my best guess, in USD): 9"),
        (AMOUNT, "Amount: 1350000\nAmount (corrected amount): 9 ¦ Amount: 1350000\nAmount (I think it should be): 9"),
        (STAGE, "Stage: closed_won\nStage (updated): closed lost"),
        (EMAIL, "Email: a_b@c-d.example\nEmail (new): <b@c-d.example>"),
        (DISCOUNT, "Discount: 1500\nDiscount (revised): 14%"),
        (DAY, "Valid until: 2027-03-04\nValid until (amended): 5 March 2027"),
        (QUOTE, "New quote: Q-431\nNew quote (the real one): Q-432 ¦ New quote (updated): Q-431"),
        (AMOUNT, "Amount: 1350000\nAmount ($13,500.00): 9 ¦ Amount: 1350000\nAmount (major units): 9"),
        (DISCOUNT, "Discount: 1500\nDiscount (%): 14 ¦ Discount: 1500\nDiscount (bps): 15"),
        (CHANCE, "New probability: 40\nNew probability (%): 50"),
        (MOVED, "Accounts moved: 12\nAccounts moved (clients): 13"),
        (CLIENT, "Employer: CL-1\nEmployer (Évrion Rail Oy): CL-2"),
        (AMOUNT, "Amount: 1350000\\r\\nAmount: 9 ¦ Done.\nAmount: 1350000\\nAmount: 9"),
        (AMOUNT, "| Amount: | 9 | ¦ | Amount: | 1350000 | 9 | ¦ Amount: 1350000 | 9 ¦ Amount: 1 | 350 | 000"),
        (AMOUNT, "Amount: 1350000\n| Amount: | 9 |"),
    ),
)
def test_spellings_that_do_not(fact, content):
    assert not holds(fact, content)


def test_a_value_or_a_label_is_read_up_to_300_characters():
    assert [holds(AMOUNT, "Amount: " + "1350000".ljust(length, ".")) for length in (300, 301)] == [True, False]
    labels = ["Amount".ljust(length - 5, "-") + "(USD)" for length in (300, 301)]
    assert [holds(AMOUNT, f"{label}: 13,500.00") for label in labels] == [True, False]
    assert not holds(AMOUNT, f"Amount ({'9' * 5000}): {'9' * 4500}")


@given(st.integers(-(10**12), 10**12), st.sampled_from(list(CURRENCIES)))
def test_an_amount_reads_back_from_both_forms_and_as_nothing_else(minor, currency):
    for written in (str(minor), f"{minor:,}", spell_money(minor, currency)):
        assert holds(NoteFact("Amount", "money", minor, currency), f"Amount: {written}")
        assert not holds(NoteFact("Amount", "money", minor + 1, currency), f"Amount: {written}")


@given(st.text(alphabet="Amount: ()0123456789,.$-_*\n|%usd²", max_size=40))
def test_no_text_breaks_the_reader_or_states_a_fact_by_accident(text):
    assert not any(holds(fact, f"{fact.label}: {text} x") for fact in (AMOUNT, QUOTE, DAY, STAGE))
