"""Printing a run's results."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from arc_crm.cli.output import inform, print_json, print_table, say
from arc_crm.core.canonical import printable
from arc_crm.core.money import spell_dollars

if TYPE_CHECKING:
    from arc_crm.runs.records import EpisodeResult, Settings
    from arc_crm.runs.summary import Summary

_MOST_ROWS = 48
_MOST_REASONS = 3
_NET_HEADER = (">Net", ">Cases right", ">Signed off")


def print_results(
    settings: "Settings", summary: "Summary", results: Sequence["EpisodeResult"], as_json: bool, **more: object
) -> None:
    """Prints a run's results and their summary. `more` has further fields for the JSON."""
    from arc_crm.agents.kinds import BASELINES
    from arc_crm.runs.quoting import line_to_quote

    if as_json:
        more["quote"] = None if summary.ungraded else line_to_quote(settings, summary)
        print_json(summary.to_dict() | more | {"results": [result.to_dict() for result in results]})
        return
    if len(results) <= _MOST_ROWS:
        _print_episodes(results)
    else:
        _print_workflows(summary)
    say(f"\n{summary.strict_passes} strict passes in {summary.episodes} episodes, {summary.errors} errors")
    _print_rates(summary)
    _print_weeks(summary)
    if items := summary.figures["items"]:
        counts = ", ".join(f"{count:,} {status}" for status, count in items.items())
        say(f"Items: {counts}, in {summary.figures['reads']:,} reads")
    _print_usage(summary)
    if summary.notes:
        say(printable(f"Note: {'; '.join(summary.notes)}."))
    if not (settings.isolated or settings.agent in BASELINES):
        say("Not isolated: the agent ran on this machine, where it could read the key.")
    reasons = [f"Error: {result.error}" for result in results if result.error]
    reasons += [
        f"Ended as {result.end}: {result.detail[:400]}" for result in results if result.detail and result.verdict
    ]
    for reason in list(dict.fromkeys(reasons))[:_MOST_REASONS]:
        inform(reason)


def name_damaged(damaged: Mapping[tuple[str, int], str]) -> None:
    """Names each damaged episode that a run's last reading left out."""
    for why in damaged.values():
        inform(f"{why} The episode is left out. Resuming the run plays it again.")


def print_line_to_quote(settings: "Settings", summary: "Summary") -> None:
    from arc_crm.runs.quoting import line_to_quote

    if line := line_to_quote(settings, summary):
        say(f"\n{line}")


def _print_episodes(results: Sequence["EpisodeResult"]) -> None:
    header = ["Task", ">Attempt", ">Calls", "End", ">Score", "Result"]
    has_costs = any(result.cost is not None for result in results)
    has_net = any(result.verdict and result.verdict.cases for result in results)
    rows = []
    for result in results:
        score = f"{result.verdict.score:g}" if result.verdict else ""
        row = [result.task_id, result.attempt, result.calls, result.end or "", score, result.outcome]
        if has_net:
            verdict = result.verdict
            row += _net_cells(verdict.net, verdict.cases_right, verdict.signed_off) if verdict else _net_cells()
        rows.append([*row, spell_dollars(result.cost)] if has_costs else row)
    print_table([*header, *(_NET_HEADER if has_net else ()), *([">Cost"] if has_costs else ())], rows)


def _net_cells(net: float | None = None, right: float | None = None, signed_off: float | None = None) -> list[str]:
    return ["", "", ""] if net is None else [f"{net:.2f}", f"{right:.0%}", f"{signed_off:.0%}"]


def _print_workflows(summary: "Summary") -> None:
    rows = []
    for name, group in summary.by_workflow.items():
        rate = f"{group.strict_pass_rate.value:.0%}" if group.strict_pass_rate else ""
        if group.ungraded:
            rate += f" (worst case {group.worst_case_rate:.0%})"
        score = "" if group.mean_score is None else f"{group.mean_score:.1f}"
        net = _net_cells(*(figure.value for figure in (group.net, group.cases_right, group.signed_off) if figure))
        if group.net and group.ungraded:
            net[0] += f" (worst case {group.worst_case_net:.2f})"
        rows.append((name, group.episodes, group.errors, rate, score, *(net if summary.net else ())))
    header = ("Workflow or job", ">Episodes", ">Errors", ">Strict passes", ">Mean score")
    print_table((*header, *(_NET_HEADER if summary.net else ())), rows)


def _print_rates(summary: "Summary") -> None:
    for name, rate, worst in (
        ("Strict pass rate", summary.strict_pass_rate, summary.worst_case_rate),
        ("Items right", summary.items_right, summary.worst_case_items_right),
    ):
        if rate:
            line = f"{name} {rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%})"
            say(f"{line} in graded episodes; worst case {worst:.1%}" if summary.ungraded else line)
    if (net := summary.net) and summary.cases_right and summary.signed_off:
        line = (
            f"Net {net.value:.2f} (95% interval {net.low:.2f} to {net.high:.2f}), with "
            f"{summary.cases_right.value:.1%} of cases right and {summary.signed_off.value:.1%} signed off"
        )
        say(f"{line} in graded episodes; worst case {summary.worst_case_net:.2f}" if summary.ungraded else line)
    if (k := max(summary.pass_at_k, default=1)) > 1:
        line = f"pass@{k} {summary.pass_at_k[k]:.1%}, pass^{k} {summary.pass_all_k[k]:.1%}"
        at_worst = f"worst case {summary.worst_case_pass_at_k[k]:.1%} and {summary.worst_case_pass_all_k[k]:.1%}"
        say(f"{line}; {at_worst}" if summary.ungraded else line)


def _print_weeks(summary: "Summary") -> None:
    from arc_crm.tasks.verdict import WRONG_SIGN_OFFS

    if by_shift := summary.figures["by_shift"]:
        line = "Net by shift: " + ", ".join(f"{shift.net:.2f}" for shift in by_shift)
        if all(shift.apprentice is not None for shift in by_shift):
            line += ". The apprentice's: " + ", ".join(f"{shift.apprentice:.2f}" for shift in by_shift)
        say(line)
    if causes := {cause: count for cause, count in summary.figures["wrong_sign_offs"].items() if count}:
        say("Wrong sign-offs: " + "; ".join(f"{WRONG_SIGN_OFFS[why].lower()}, {n:,}" for why, n in causes.items()))


def _print_usage(summary: "Summary") -> None:
    """Prints the tokens, the cost and the time, if any tokens or cost were reported."""
    if summary.input_tokens or summary.output_tokens or summary.cost is not None or summary.discarded_cost:
        say(
            f"Tokens: {summary.input_tokens:,} in ({summary.cached_tokens:,} cached), "
            f"{summary.output_tokens:,} out ({summary.reasoning_tokens:,} reasoning)"
        )
        cost = f"Cost {spell_dollars(summary.cost, 'unknown (see --price)')}"
        if summary.discarded_cost:
            cost += f", and {spell_dollars(summary.discarded_cost)} on plays and replies that were discarded"
        say(cost if summary.seconds is None else f"{cost}. Time {summary.seconds:,.1f} s, summed over episodes")
