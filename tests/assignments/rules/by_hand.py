"""One client and a few colleagues, for histories that are written and worked out by hand."""

from collections.abc import Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import NamedTuple

import pytest

from arc_crm.assignments.history.clients import Client, ClientGroup, Contact
from arc_crm.assignments.history.facts import FIRM, Rule
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.tiers import SMALL

JOBS = {job.name: job for job in THE_SEVEN}


def person(name):
    return Person(name, "", "")


ANALYST, DIRECTOR, LEAD, OTHER_LEAD = map(person, ("Analyst", "Director", "Lead", "Other Lead"))
CONTROLLER, HEAD, ENGINEER = map(person, ("Controller", "Head", "Engineer"))
MANAGER, OTHER_MANAGER = person("Manager"), person("Other Manager")
OUR_FIRM = Firm(
    FIRM,
    name="Our Software",
    terms_days=30,
    analyst=ANALYST,
    director=DIRECTOR,
    leads=(LEAD, OTHER_LEAD),
    controller=CONTROLLER,
    product_head=HEAD,
    operations=person("Operations"),
    engineers=(ENGINEER,),
    consultants=(),
    managers=(MANAGER, OTHER_MANAGER),
)
CLIENT, GROUP, DAY = "CL-1", ClientGroup("GRP-1", "Parent Holdings"), date(2027, 3, 1)
ACME = Client(CLIENT, "Acme Ltd", "Acme", "Oldname Ltd", "food", "York", MANAGER, GROUP)
CONTACTS = SIGNATORY, BUYER, ADMIN, USER = [
    Contact(CLIENT, f"CON-{n}", person(role.title()), role)
    for n, role in enumerate(("signatory", "buyer", "admin", "user"))
]


class Case(NamedTuple):
    """Some facts, and what is due under each option of one rule."""

    rule: Rule
    facts: Sequence
    expected: Mapping[str, object]
    other_rules: Mapping[Rule, str] = MappingProxyType({})
    """Where the case needs other rules than the usual ones."""


def each_option(cases):
    """Parametrizes a test with the facts, the rules and the expected result of each option of each case."""
    rows = [
        pytest.param(case.facts, {**case.other_rules, case.rule: option}, expected, id=f"{case.rule.name}: {option}")
        for case in cases
        for option, expected in case.expected.items()
    ]
    return pytest.mark.parametrize(("facts", "rules", "expected"), rows)


def decide(job_name, about, rules, defaults, facts):
    """The arguments of each write that is due.

    A pair is a fact, and a further id under which it is filed. A default gives way to a fact of its kind and id.
    """
    job, history = JOBS[job_name], History("0", SMALL)
    assert rules.keys() >= set(job.rules), "No rule may be left to the dice."
    given = {_kind_and_id(entry) for entry in facts}
    kept = [entry for entry in defaults if _kind_and_id(entry) not in given]
    for entry in (OUR_FIRM, GROUP, ACME, *CONTACTS, *kept, *facts):
        if isinstance(entry, tuple):
            history.file_under(history.add(entry[0]), entry[1])
        else:
            history.add(entry)
    return [call.arguments for call in job.decide(history.view(rules=rules), about)]


def _kind_and_id(entry):
    fact = entry[0] if isinstance(entry, tuple) else entry
    return type(fact), fact.about
