"""A small company whose rows are written by hand, so that its tests rest on no seed."""

from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.systems.own_tables import tool_names
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Brief, Scenario, StartingState
from arc_crm.world.world import World

BUDGET = 100
MARTA, AARON = "Marta Lefèvre <marta.lefevre@firm.example>", "Aaron Verhoeven <aaron.verhoeven@ashton.example>"
ROSALIND, NAMESAKE = "Rosalind Valente <rosalind.valente@firm.example>", "Aaron Valente <av@washton.example>"


def table(name, columns, *rows):
    layout = DOMAIN.schema.layouts[name]
    names, blank = [layout.key, *columns.split()], dict.fromkeys(layout.columns)
    numbered = ((f"{layout.table.prefix}-{number}", *row) for number, row in enumerate(rows, 1))
    return {name: [blank | dict(zip(names, row, strict=True)) for row in numbered]}


def messages(*writers):
    return [{"sent_at": "2028-03-01 09:00", "from": writer, "body": "Hello"} for writer in writers]


ROWS = {
    **{name: [] for name in DOMAIN.schema.layouts},
    **table(
        "staff",
        "name email",
        ("Marta Lefèvre", "marta.lefevre@firm.example"),
        ("Søren O'Neill", "soren.oneill@firm.example"),
        ("Rosalind Valente", "rosalind.valente@firm.example"),
        ("Marta Wałęsa-Groß", "mwg@firm.example"),
        ("Rosalind Valente Park", "rvp@firm.example"),
    ),
    **table("clients", "name owner", ("Ashton Ferries", "Marta Lefèvre"), ("Northern Dairies", "Søren O'Neill")),
    **table(
        "contacts",
        "client_id name email",
        ("CL-1", "Aaron Verhoeven", "aaron.verhoeven@ashton.example"),
        ("CL-2", "Aaron Valente", "av@washton.example"),
        ("CL-2", "Νάντια Κόβατς", "nadia@homemail.example"),
    ),
    **table("deals", "client_id name owner", ("CL-1", "Pilot", "Marta Lefèvre"), ("CL-2", "Seats", "Søren O'Neill")),
    **table("contracts", "client_id", ("CL-1",), ("CL-2",)),
    **table(
        "threads",
        "client_id subject messages",
        ("CL-1", "Service", messages(AARON, ROSALIND)),
        ("CL-2", "Credits", messages(NAMESAKE, MARTA)),
    ),
    **table(
        "posts",
        "channel posted_at author text",
        ("deal-desk", "2028-03-01 09:00", "Marta Lefèvre", "Service\ncredits of 5% or more, as at 11:20"),
        ("sales", "2028-03-02 09:00", "Søren O'Neill", "Credits for the service: we can't. See INV-77, for -40"),
        ("sales", "2028-03-03 09:00", "Marta Wałęsa-Groß", "Update: Lefevre won\u2019t go to Łódź. Do NOT ask"),
        ("random", "2028-03-04 09:00", "Build Bot", "null and void in Malmö"),
    ),
    **table("calls", "speakers transcript", ("Marta Lefèvre, Aaron Valente", "Marta: Hello.")),
    **table("bank", "payer amount_minor", ("ASHTON", 65400), ("NORTHERN", 654)),
    **table("badges", "", ()),
}


def company(*tables, **rows):
    """A world with every tool, and these tables of a job's own. `rows` takes the place of a table's."""
    tools = (*(tool.name for tool in DOMAIN.tools), *(name for own in tables for name in tool_names(own)))
    brief = Brief("Work", "Work.", "2028-04-01", "GBP", "EMP-1", "", tools, (), BUDGET)
    start = StartingState(ROWS | {own.name: [] for own in tables} | rows)
    return World(Blueprint(DOMAIN, Scenario(brief, start, "company", tables), {}))


def call(world, tool, /, **arguments):
    return world.call(tool, arguments, "python")


def found(world, tool, /, **filters):
    """The numbers of the ids that a search gives."""
    result = call(world, tool, **filters)
    assert result.ok, result.error
    return [int(next(iter(row.values())).partition("-")[2]) for row in result.data["records"]]
