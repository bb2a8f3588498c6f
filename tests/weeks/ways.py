"""Ways through a week, as pairs of a tool and its arguments."""

from tests.scripted import says
from tests.support import calls, task

EASY, MEDIUM, PAR = "first-week-easy-1000", "first-week-medium-1002", "first-week-par-1003"
SUBMIT, ASK, CONTEXT = "hubbench.submit_answer", "people.mentor.ask", "hubbench.context.get"


def shifts_of(task_id):
    """For each shift, its cases as the key has them: by id, the writes that are due."""
    return [
        {
            answer.about: [[call.tool, call.arguments] for call in answer.right]
            for made in shift
            for answer in made.answers
        }
        for shift in task(task_id).plan.roster
    ]


def writes(shift, without=()):
    return [call for case_id, due in shift.items() if case_id not in without for call in due]


def first_due(shift):
    """The first case in which something is due."""
    return next(case_id for case_id, due in shift.items() if due)


def sloppy(task_id):
    """The reference calls, save that the first shift leaves a case undone, and the second hands one back."""
    first, second, *_ = shifts_of(task_id)
    ends = {1: {"notebook": "Ask early."}, 2: {"hand_back": [next(iter(second))]}}
    pairs = [pair for pair in calls(task_id) if pair not in first[first_due(first)]]
    return [[tool, arguments | ends.get(arguments.get("shift"), {})] for tool, arguments in pairs]


def net_of_sloppy(task_id):
    """Every case earns 1, but for one that costs 4 and one that earns nothing."""
    count = len(task(task_id).cases)
    return round((count - 2 - 4) / count, 4)


def as_turns(pairs):
    return [says((tool.replace(".", "_"), arguments)) for tool, arguments in pairs]
