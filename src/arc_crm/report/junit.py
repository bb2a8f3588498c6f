"""Runs as JUnit XML, which the pages of a CI service can show: a suite for each run, and a test case for each task."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from arc_crm.core.canonical import counted, printable
from arc_crm.core.folders import OwnFile
from arc_crm.report.run import Run
from arc_crm.runs.causes import causes_of, describe
from arc_crm.runs.tally import Tally

_MOST_PROBLEMS = 20
JUNIT = OwnFile("a JUnit report", lambda file: b'<testsuites name="arc-crm"' in file.read(200))


def as_junit(runs: Sequence[Run]) -> bytes:
    root = Element("testsuites", name="arc-crm")
    for run in runs:
        suite = SubElement(root, "testsuite", name=printable(run.name))
        suite.extend([_case(task) for task in run.tasks])
    for group in (*root, root):
        counts = Counter(element.tag for element in group.iter())
        tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
        group.attrib |= {name: str(counts[tag]) for name, tag in tags.items()}
    indent(root)
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content


def _case(task: Tally) -> Element:
    """A task passes if every attempt is a strict pass, and is an error if any has no verdict."""
    seconds = sum(result.seconds or 0 for result in task.results)
    case = Element("testcase", classname=printable(task.workflow), name=printable(task.task_id), time=f"{seconds:.3f}")
    failed = [result for result in task.graded if result.outcome == "fail"]
    if lost := task.planned - len(task.graded):
        error = SubElement(case, "error", message=f"No verdict on {counted(lost, 'attempt')} of {task.planned}.")
        error.text = "\n".join(printable(result.error) for result in task.results if result.error)
    elif failed:
        causes = dict.fromkeys(describe(cause) for result in failed for cause in causes_of(result))
        lines = []
        for result in failed:
            assert result.verdict
            net = "" if result.verdict.net is None else f", net {result.verdict.net:.2f}"
            lines += [f"Attempt {result.attempt}{net}:", *map(printable, result.verdict.problems[:_MOST_PROBLEMS])]
        SubElement(
            case, "failure", message=f"{len(failed)} of {task.planned} failed: {'; '.join(causes)}"
        ).text = "\n".join(lines)
    return case
