"""The careful agent: it reads as the job's expert does, signs off what it could finish, and hands back the rest."""

from contextlib import suppress

from arc_crm.assignments.design import Design
from arc_crm.assignments.reader import OutOfReads
from arc_crm.tasks.task import Call
from arc_crm.world.snapshot import HAND_BACK
from arc_crm.world.tools import SUBMIT_ANSWER


def careful_calls(made: Design, budget: int) -> tuple[Call, ...]:
    """The careful agent's calls. Short of reads, it takes a quarter of the cases together and then one at a time."""
    job, done = made.job, list[str]()
    with made.new_reader(budget) as reader, suppress(OutOfReads):
        cases = made.begin(reader)
        together = len(cases) if len(made.reader.calls) <= budget else max(1, len(cases) // 4)
        for batch in (cases[:together], *([about] for about in cases[together:])):
            job.read(reader, batch)
            done += batch
    writes = [call for about in done for call in job.decide(reader.facts, about)]
    left = [job.case_ids(made.company.history, about)[0] for about in made.request.candidates if about not in done]
    return (*reader.calls, *writes, Call(SUBMIT_ANSWER, {HAND_BACK: left}))
