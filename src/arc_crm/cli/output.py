"""Printing. Text from an agent or a file is never read as markup or as a terminal's control codes."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, TextIO, TypeVar, cast

from arc_crm.core.canonical import printable
from arc_crm.core.redaction import RedactedStream, redact

if TYPE_CHECKING:
    from arc_crm.tasks.verdict import Verdict

T = TypeVar("T")
_MOST_PROBLEMS_SHOWN = 30
_results: TextIO | None = None
"""The true standard output, while `sys.stdout` leads to standard error."""
_diversion = ExitStack()


def divert_stdout() -> None:
    """Keeps standard output for `say`. What an agent, a job or a child process prints goes to standard error."""
    global _results
    _results = sys.stdout
    _results.flush()
    if _results is sys.__stdout__:
        _results = _diversion.enter_context(os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace"))
        _diversion.callback(os.dup2, _results.fileno(), 1)
        os.dup2(2, 1)
    redacted = cast(TextIO, RedactedStream(sys.stderr))
    _diversion.enter_context(redirect_stdout(redacted))
    _diversion.enter_context(redirect_stderr(redacted))


def restore_stdout() -> None:
    global _results
    _results = None
    _diversion.close()


def say(text: str = "", end: str = "\n") -> None:
    """Prints a command's result on standard output, without any secret."""
    print(redact(text), end=end, file=_results, flush=True)


def print_json(value: object) -> None:
    # Redacted as data, since in JSON's text a secret may be escaped.
    print(json.dumps(redact(value, in_names=False), indent=2, ensure_ascii=False), file=_results, flush=True)


def inform(message: str) -> None:
    """Prints a message on standard error, so that standard output stays fit for a program to read."""
    print(printable(message), file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints rows in columns under a ruled header. A column whose heading starts with `>` is aligned to the right."""
    cells = [[heading.lstrip(">") for heading in header], *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    # Padded here, since a layout library takes a millisecond for each row.
    columns = []
    for heading, width in zip(header, widths, strict=True):
        alignment = ">" if heading[0] == ">" else "<"
        columns.append("{:" + alignment + str(width) + "}")
    template = "   ".join(columns)
    first, *rest = (template.format(*row) for row in cells)
    say("\n".join(line.rstrip() for line in (first, "─" * len(first), *rest)))


def print_problems(problems: Sequence[str], as_json: bool = False) -> None:
    """Prints the problems that failed a gate: all of them as JSON, or the first few as lines."""
    if as_json:
        print_json({"ok": False, "problems": problems})
        return
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        say(printable(problem))
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        say(f"And {len(problems) - _MOST_PROBLEMS_SHOWN:,} more, which --json lists.")


def print_verdict(verdict: "Verdict", as_json: bool) -> None:
    if as_json:
        print_json(verdict.to_dict())
        return
    outcome = "strict pass" if verdict.strict_pass else "not a strict pass"
    say(f"{verdict.task_id}: {verdict.metric} {verdict.score:g}, {outcome}, dense reward {verdict.dense_reward:g}\n")
    for milestone in verdict.milestones:
        say(f"{'pass' if milestone.passed else 'FAIL'}  {milestone.name:<12}{milestone.score:>6g} / {milestone.weight}")
        for check in milestone.checks:
            if check.message:
                say(f"        {printable(check.message)}")
    if verdict.items and verdict.cases:
        say("Each record that was to be written, with what decides it:")
    for item in verdict.items:
        say(f"{item.status:<7}{item.id}  {', '.join(item.complications)}".rstrip())
        if item.message:
            say(f"        {printable(item.message)}")
            for line in item.evidence:
                say(f"        {printable(line)}")
    _print_cases(verdict)
    if verdict.reads is not None:
        say(f"\n{verdict.reads:,} reads")
    say(f"\nstate_sha256 {verdict.state_sha256}\ntrace_sha256 {verdict.trace_sha256}")


def _print_cases(verdict: "Verdict") -> None:
    """Prints the net, each case with what explains a wrong one, and the remarks. Without cases it prints nothing."""
    from arc_crm.tasks.verdict import WRONG_SIGN_OFFS

    if not verdict.cases:
        return
    shares = f"{verdict.cases_right:.0%} of cases right and {verdict.signed_off:.0%} signed off"
    say(f"\nNet {verdict.net:.2f}, with {shares}. Each case, with its rules and working:")
    nets, shift = verdict.net_by_shift, 0
    for case in verdict.cases:
        if case.shift != shift:
            shift = case.shift
            say(f"\nShift {shift}: net {nets[shift - 1]:.2f}" if len(nets) > 1 else "")
        sign_off = "handed back" if case.handed_back else "signed off" if case.signed_off else "not signed off"
        say(printable(f"{'right' if case.right else 'wrong':<7}{case.id}  {case.label}, {sign_off}"))
        if case.cause:
            say(f"        Cause: {WRONG_SIGN_OFFS[case.cause].lower()}")
        for line in case.explanation:
            say(f"        {printable(line)}")
    for remark in verdict.remarks:
        # The list above shows which were handed back.
        if remark.kind != "handed_back":
            say("\n" + "".join(f"Call {step}: " for step in remark.steps) + printable(remark.message))


def progress(items: Iterable[T], total: int, noun: str, remark: Callable[[], str] = str) -> Iterator[T]:
    """Yields the items, and shows how far it has got on standard error. `remark` gives more to say there.

    That is a bar on a terminal, and elsewhere a line now and then.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress, TextColumn

        columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[remark]}"))
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            row = bar.add_task(noun.capitalize(), total=total, remark=remark())
            for item in items:
                bar.update(row, advance=1, remark=remark())
                yield item
        return
    reported = time.monotonic()
    for count, item in enumerate(items, start=1):
        if count == total or time.monotonic() - reported > 5:
            inform(", ".join(filter(None, (f"{count}/{total} {noun}", remark()))))
            reported = time.monotonic()
        yield item
