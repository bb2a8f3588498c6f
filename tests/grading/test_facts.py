import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_crm.grading.facts import normal_label, stated_values, states
from arc_crm.grading.key import Fact
from arc_crm.money import CURRENCIES, spell_money

AMOUNT = Fact("Amount", "money", 1_350_000, "USD")
CHANGE = Fact("Change", "money", -1200, "EUR")
YEN = Fact("Amount", "money", 13_500, "JPY")
QUOTE = Fact("New quote", "id", "Q-431")
CLIENT = Fact("Employer", "id", "CL-1", names=("Évrion Rail Oy",))
DISCOUNT = Fact("Discount", "bps", 1500)
STAGE = Fact("Stage", "text", "closed_won")
EMAIL = Fact("Email", "text", "a_b@c-d.example")
DAY = Fact("Valid until", "date", "2027-03-04")


def holds(fact, content):
    values = stated_values(content).get(normal_label(fact.label), [])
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
    ),
)
def test_spellings_that_do_not(fact, content):
    assert not holds(fact, content)


@given(st.integers(-(10**12), 10**12), st.sampled_from(list(CURRENCIES)))
def test_an_amount_reads_back_from_both_forms_and_as_nothing_else(minor, currency):
    for written in (str(minor), f"{minor:,}", spell_money(minor, currency)):
        assert holds(Fact("Amount", "money", minor, currency), f"Amount: {written}")
        assert not holds(Fact("Amount", "money", minor + 1, currency), f"Amount: {written}")


@given(st.text(alphabet="Amount: ()0123456789,.$-_*\n|%usd²", max_size=40))
def test_no_text_breaks_the_reader_or_states_a_fact_by_accident(text):
    assert not any(holds(fact, f"{fact.label}: {text} x") for fact in (AMOUNT, QUOTE, DAY, STAGE))
