"""The company as the engine takes it."""

from arc_crm.assignments.systems import reads, writes
from arc_crm.assignments.systems.own_tables import with_tables
from arc_crm.assignments.systems.screens import SCREENS
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.world.blueprint import Domain

DOMAIN = Domain(
    SCHEMA, (*reads.TOOLS, *reads.OF_ONE_JOB, *writes.TOOLS), reads.GET_FILE, screens=SCREENS, with_tables=with_tables
)
