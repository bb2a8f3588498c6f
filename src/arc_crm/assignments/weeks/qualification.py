"""What a week must show to qualify: it is fair to a newcomer, and its reviews come neither too soon nor to any use."""

from collections.abc import Callable, Iterator, Sequence

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.assignments.qualification.fairness import not_deciding, read_unfairly
from arc_crm.assignments.qualification.plays import near
from arc_crm.assignments.reader import ReadFailed
from arc_crm.assignments.requests import Request
from arc_crm.assignments.tiers import LARGE, SMALL
from arc_crm.assignments.weeks.plan import Plan, end_of, writes_of
from arc_crm.core.canonical import text_of
from arc_crm.core.dice import Dice
from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import Call, Task, play
from arc_crm.tasks.verdict import WRONG_SIGN_OFF, Verdict
from arc_crm.world.snapshot import ASK_MENTOR, HAND_BACK, NEXT_SHIFT, NOTEBOOK, Snapshot
from arc_crm.world.tools import SUBMIT_ANSWER
from arc_crm.world.weeks import LONGEST_NOTEBOOK


def unfair(task: Task, plan: Plan, key: ItemKey, pars: Sequence[int]) -> Iterator[str]:
    """Yields the reasons why a week can't fairly be worked, or gives too much away."""
    try:
        yield from _unreachable(plan, pars)
    except ReadFailed as error:
        yield f"The reader can't finish. {error}"
    requests = [made for shift in plan.roster for made in shift]
    yield from not_deciding(task, requests, key)
    for name, calls in (("apprentice", task.apprentice_calls()), ("careful agent", task.careful_calls())):
        snapshot = play(task.blueprint, calls)
        if failed := [entry for entry in snapshot.trace if entry.code]:
            yield f"Call {failed[0].step} of the {name} fails."
        if wrong := [case.id for case in task.grader.grade(snapshot).cases if case.signed_off and not case.right]:
            yield f"The {name} signs off {wrong[0]}, and is wrong."
    size, answers = plan.company.history.size, [answer for made in requests for answer in made.answers]
    if size is not SMALL and all(answer.naive == answer.right for answer in answers):
        yield "The naive agent passes."
    if size is LARGE and (excess := Request(answers).excess_plain):
        yield f"A tenth of its cases may be settled without opening a record, and {excess} more can be."
    yield from _shown_too_soon(task, plan)


def _unreachable(plan: Plan, pars: Sequence[int]) -> Iterator[str]:
    """Yields a problem wherever a fresh reader with the whole handbook doesn't find a shift's answers within par."""
    blueprint = plan.blueprint(pars, is_briefed=True)
    assert blueprint.scenario.week
    for reader, requests, shift in zip(
        plan.read_through(blueprint), plan.roster, blueprint.scenario.week.shifts, strict=True
    ):
        yield from read_unfairly(reader, requests, shift.text, blueprint)


def _shown_too_soon(task: Task, plan: Plan) -> Iterator[str]:
    """Yields a problem if a shift's cases are named before it begins, or its review is shown before it has ended.

    Before each shift ends, it tries every way to fail at ending it, and asks the mentor about its first case.
    """
    calls = list[Call]()
    for call in task.solution:
        if call.tool == SUBMIT_ANSWER:
            number = call.arguments["shift"]
            mistakes = [{"shift": number + 1}, {"shift": number - 1}, {HAND_BACK: ["CL-0"]}]
            mistakes.append({NOTEBOOK: "n" * (LONGEST_NOTEBOOK + 1)})
            calls += [Call(SUBMIT_ANSWER, call.arguments | mistake) for mistake in mistakes]
            calls.append(Call(ASK_MENTOR, {"record_id": plan.roster[number - 1][0].answers[0].about}))
        calls.append(call)
    week, shown = task.blueprint.scenario.week, [task.brief]
    assert week
    for entry in play(task.blueprint, calls).trace:
        if entry.begins_a_shift:
            shown.append("")
        shown[-1] += text_of(entry.result)
    for number, shift in enumerate(week.shifts, start=1):
        so_far, before = "".join(shown[:number]), "".join(shown[: number - 1])
        # Nothing else names a write beside its arguments, as a review does.
        if any(case.due in so_far for case in shift.review if case.due != "no change"):
            yield f"The review of shift {number} is shown before the shift has ended."
        if any(f"{name} ({case_id})" in before for case_id, name in shift.cases.items()):
            yield f"The cases of shift {number} are named before it has begun."


class WeekPlays:
    """Plays wrong and right ways through a week, and adds what it finds to the report.

    Each control spoils one case of every shift, so the plays grow with a shift's cases and not with the week's.
    """

    def __init__(self, task: Task, plan: Plan, report: TaskReport) -> None:
        self._task, self._plan, self._report = task, plan, report
        self._shifts = [[answer for made in shift for answer in made.answers] for shift in plan.roster]

    def try_all(self, sibling: Task) -> None:
        for position in range(max(map(len, self._shifts))):
            chosen = [shift[position] for shift in self._shifts if position < len(shift)]
            spoilt = {answer: calls for answer in chosen if (calls := self._spoilt(answer)) is not None}
            if spoilt:
                mended = self._week(spoilt, afterwards=lambda answer: answer.right)
                self._control(f"spoil case {position + 1} of each shift", self._week(spoilt), list(spoilt))
                self._control(f"mend case {position + 1} after each review", mended, list(spoilt))
            handing_back = self._week({}, handed_back=[answer.about for answer in chosen])
            self._control(f"hand back case {position + 1} of each shift", handing_back, [], len(chosen))
        self._compare_reviews()
        self._try_variations()
        self._report.add_shortcut("do nothing", self._grade(self._idle()))
        self._report.add_shortcut("replay another instance", self._grade(sibling.solution))

    def _grade(self, calls: Sequence[Call]) -> Verdict:
        return self._task.grader.grade(play(self._task.blueprint, calls))

    def _week(
        self,
        instead: dict[Answer, list[Call]],
        afterwards: Callable[[Answer], Sequence[Call]] = lambda answer: (),
        handed_back: Sequence[str] = (),
    ) -> list[Call]:
        """The right writes, save for some cases' own. `afterwards` gives what is written to those in the next shift."""
        calls = list[Call]()
        for number, shift in enumerate(self._shifts, start=1):
            calls += [call for answer in shift for call in instead.get(answer, answer.right)]
            calls.append(end_of(number, [answer.about for answer in shift if answer.about in handed_back]))
            calls += [call for answer in shift if answer in instead for call in afterwards(answer)]
        return calls

    def _idle(self) -> list[Call]:
        return self._week({answer: [] for shift in self._shifts for answer in shift})

    def _spoilt(self, answer: Answer) -> list[Call] | None:
        """Writes that get the case wrong: its last with a value one step off or, if nothing is due, a blanket's."""
        if not answer.right:
            return next(filter(None, answer.blankets.values()), None)
        *others, last = answer.right
        name, tool = list(last.arguments)[-1], self._task.blueprint.tool(last.tool)
        assert tool
        wrong = near(last.arguments[name], tool.arguments.schema["properties"][name])[0]
        return [*others, Call(last.tool, last.arguments | {name: wrong})]

    def _control(self, name: str, calls: Sequence[Call], wrong: Sequence[Answer], handed_back: int = 0) -> None:
        """Reports a problem unless just these cases are wrong, and cost what they should."""
        verdict, cases = self._grade(calls), len(self._task.cases)
        net = round((cases - len(wrong) - handed_back + WRONG_SIGN_OFF * len(wrong)) / cases, 4)
        expected, found = [answer.about for answer in wrong], [case.id for case in verdict.cases if not case.right]
        fault = None if (expected, net) == (found, verdict.net) else "missed_target"
        why = f"It should have {expected} wrong and a net of {net}, and has {found} and {verdict.net}."
        self._report.add_control(name, verdict, fault, why)

    def _compare_reviews(self) -> None:
        """Checks that a review differs by what the agent did only where it says what the agent left."""

        def reviews(snapshot: Snapshot) -> list[str]:
            briefs = (entry.result[NEXT_SHIFT] for entry in snapshot.trace if entry.begins_a_shift)
            return [line for brief in briefs for line in brief.splitlines() if not line.startswith("  You left: ")]

        if len({tuple(reviews(play(self._task.blueprint, calls))) for calls in (self._week({}), self._idle())}) > 1:
            self._report.problems.append("A review depends on what the agent did.")

    def _try_variations(self) -> None:
        right = {answer: answer.right for shift in self._shifts for answer in shift}
        shuffled = list[Call]()
        for number, requests in enumerate(self._plan.roster, start=1):
            shuffled += [*Dice("writes").shuffled(writes_of(requests)), end_of(number)]
        variations = {
            "write without reading": self._week({}),
            "write in any order": shuffled,
            "send everything twice": [again for call in self._week({}) for again in (call, call)],
            "spoil every case after its shift": self._week(right, lambda answer: self._spoilt(answer) or ()),
        }
        for name, calls in variations.items():
            self._report.add_variation(name, self._grade(calls))
