"""A week's shifts: how one ends, what it keeps, and what it shows."""

import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arc_crm
from arc_crm.surfaces.web.blocks import render_markdown
from arc_crm.world.weeks import without_memory
from tests.support import calls, hashes, play, rows, task
from tests.weeks.ways import ASK, CONTEXT, EASY, MEDIUM, PAR, SUBMIT, first_due, shifts_of, sloppy, writes


@pytest.fixture
def episode():
    with arc_crm.Episode(task(MEDIUM)) as made:
        yield made


def end(shift, **more):
    return [SUBMIT, {"shift": shift, **more}]


def test_each_answer_gives_the_next_brief_and_only_the_last_ends_the_episode(episode):
    assert (episode.shift, episode.shifts, episode.brief) == (1, 3, task(MEDIUM).brief)
    for shift, day in ((2, "Tuesday"), (3, "Wednesday")):
        reply = episode.call(*end(shift - 1)).data
        assert reply["next_shift"].startswith(f"# Your first week: {day}, shift {shift} of 3\n")
        assert (episode.brief, episode.shift, episode.done, episode.answered) == (
            reply["next_shift"],
            shift,
            False,
            False,
        )
    assert episode.call(*end(3)).data == {"submitted": True, "reads_left": 2000}
    assert (episode.done, episode.answered, episode.call(CONTEXT).error.code) == (True, True, "closed")
    episode.close()
    assert episode.brief.startswith("# Your first week: Wednesday")


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        ({}, "shift", "`shift` is required"),
        ({"shift": 1}, "shift", "Shift 1 has ended. This is shift 2 of 3"),
        ({"shift": 3}, "shift", "Shift 3 hasn't begun. This is shift 2 of 3"),
        ({"shift": "Tuesday"}, "shift", "a whole number"),
        ({"shift": 2, "notebook": "n" * 4001}, "notebook", "4,000 characters at most, not 4,001"),
        ({"shift": 2, "hand_back": ["CL-1"]}, "hand_back", '"CL-1" is not a case'),
        ({"shift": 2, "hand_back": list(shifts_of(MEDIUM)[0])[:1]}, "hand_back", "is not a case"),
        ({"shift": 2, "hand_back": list(shifts_of(MEDIUM)[2])[:1]}, "hand_back", "is not a case"),
    ],
)
def test_a_bad_answer_is_refused_for_nothing_and_the_work_is_kept(episode, arguments, field, words):
    first, second, third = shifts_of(MEDIUM)
    for call in (*writes(first), end(1), *writes(second)):
        episode.call(*call)
    refused = episode.call(SUBMIT, arguments)
    assert (refused.error.code, refused.error.field, refused.reads_left, episode.shift) == ("invalid", field, 2000, 2)
    assert words in refused.error.message
    assert not any(case_id in refused.error.message for case_id in third.keys() - arguments.get("hand_back", ()))
    for call in (end(2), *writes(third), end(3)):
        episode.call(*call)
    assert episode.grade().strict_pass


def test_a_shift_has_its_own_reads_and_a_question_takes_three():
    week, client_id = task(PAR), next(iter(shifts_of(PAR)[0]))
    with arc_crm.Episode(week) as episode:
        assert episode.call(ASK, {"record_id": client_id}).reads_left == week.pars[0] - 3
        assert episode.call(ASK, {"record_id": "tomorrow"}).reads_left == week.pars[0] - 3
        while episode.reads_left > 2:
            episode.call(CONTEXT)
        refused = episode.call(ASK, {"record_id": client_id})
        assert (refused.error.code, refused.reads_left, "costs 3 reads" in refused.error.message) == ("limit", 2, True)
        assert episode.call(CONTEXT).reads_left == 1
        assert episode.call(*end(1)).reads_left == week.pars[1]
        assert (episode.grade().reads, episode.budget) == (week.pars[0] - 1, sum(week.pars))


def test_the_limit_on_other_calls_is_for_each_shift(episode):
    for shift in (1, 2):
        for _ in range(499):
            episode.call("no.such_tool")
        assert episode.call(*end(shift)).ok
    for _ in range(500):
        episode.call("no.such_tool")
    assert (episode.done, episode.answered, episode.grade().cases[0].signed_off) == (True, False, True)


def test_an_ended_shift_keeps_its_points_whatever_is_written_later():
    first, second, third = shifts_of(MEDIUM)
    undone, count = first_due(first), len(task(MEDIUM).cases)
    rest = [*writes(second), end(2), *writes(third), end(3)]
    left = play(MEDIUM, [*writes(first, without=[undone]), end(1), *rest])
    mended = play(MEDIUM, [*writes(first, without=[undone]), end(1), *first[undone], *rest])
    assert left.net == round((count - 1 - 4) / count, 4)
    assert left.net_by_shift == [round((len(first) - 1 - 4) / len(first), 4), 1, 1]
    assert (mended.cases, mended.net, mended.remarks) == (left.cases, left.net, ())
    assert (mended.dense_reward, mended.shaped_reward) == (left.dense_reward, left.shaped_reward)


def test_reading_up_on_an_ended_shift_earns_no_shaped_reward():
    reads = [pair for pair in calls(EASY)[: calls(EASY).index(end(1))] if pair not in writes(shifts_of(EASY)[0])]
    late, never = (play(EASY, [end(1), *pairs]) for pairs in (reads, []))
    assert [item for item in late.items if item.shift == 1] == [item for item in never.items if item.shift == 1]
    assert any(record.shown for item in play(EASY, reads).items if item.shift == 1 for record in item.records)


def test_a_write_to_a_later_shifts_case_is_a_stray_of_its_own_shift_for_good():
    first, second, third = shifts_of(MEDIUM)
    early = second[first_due(second)][0]
    verdict = play(MEDIUM, [*writes(first), early, end(1), *writes(second), end(2), *writes(third), end(3)])
    assert verdict.net_by_shift == [round((len(first) - 4) / len(first), 4), 1, 1]
    assert [(item.status, item.shift, item.case_id) for item in verdict.items if item.status != "right"] == [
        ("stray", 1, None)
    ]


def test_a_week_that_is_left_unfinished_keeps_its_ended_shifts_and_signs_off_no_other():
    first, second, _ = shifts_of(MEDIUM)
    verdict = play(MEDIUM, [*writes(first), end(1), *writes(second)])
    assert (verdict.net_by_shift, verdict.net) == ([1, 0, 0], round(len(first) / len(task(MEDIUM).cases), 4))
    assert all(case.right for case in verdict.cases if case.shift == 2)
    assert [remark.message for remark in verdict.remarks] == [
        f"No answer was submitted for shift {shift}, so no case is signed off." for shift in (2, 3)
    ]


def test_the_review_has_what_was_due_beside_what_was_left_and_no_rule():
    week_id = next(f"first-week-easy-{seed}" for seed in range(1000, 1020) if _is_of_credit(f"first-week-easy-{seed}"))
    first = shifts_of(week_id)[0]
    case_id, other = first_due(first), next(each for each in first if each != first_due(first))
    with arc_crm.Episode(task(week_id)) as episode:
        episode.call("crm.clients.set_credit", {"client_id": case_id, "credit": "on_hold", "overdue_minor": 12345})
        brief = episode.call(*end(1, hand_back=[other])).data["next_shift"]
    lines = brief[brief.index(f"({case_id}), signed off") :].splitlines()
    assert lines[1].startswith(f'  Due: crm.clients.set_credit with client_id "{case_id}", credit "')
    assert lines[2].endswith("overdue_minor 12345")
    assert f"({other}), handed back\n" in brief
    assert not any(source.words in brief for source in task(week_id).plan.company.records.rules.values())


def _is_of_credit(task_id):
    return task(task_id).plan.jobs[0].name == "credit-holds"


def test_the_review_quotes_every_record_that_decides_an_item():
    with arc_crm.Episode(task(PAR)) as episode:
        review = episode.call(*end(1)).data["next_shift"]
    key, history = task(PAR).key, task(PAR).plan.company.history
    answers = [answer for made in task(PAR).plan.roster[0] for answer in made.answers]
    said = [fact for answer in answers for fact in answer.deciding() if fact.in_passing and fact in history.marks]
    assert len(said) > 5
    assert all(task(PAR).plan.company.records.sources[fact][-1].record_id in review for fact in said)
    assert not any(case.id in review for case in key.cases if case.shift > 2)


def test_the_notebook_stays_until_it_is_replaced_and_takes_any_line_ends():
    with arc_crm.Episode(task(PAR)) as episode:
        assert "```\n(empty)\n```" in episode.call(*end(1)).data["next_shift"]
        episode.call(*end(2, notebook="\ufeffRound up.\r\nAsk Zoë. " + "n\r\n" * 1990))
        assert "```\nRound up.\nAsk Zoë. n\nn\n" in episode.call(*end(3, notebook=" ")).data["next_shift"]
        assert "Round up" not in episode.call(*end(4, notebook="Round down.")).data["next_shift"]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["`", "```", "~~~", "\n", "# ", "<b>", "**x**", "\n## Your notebook\n", "a"]), max_size=9)
)
def test_a_notebook_stays_text(pieces):
    notebook = f"<{''.join(pieces)}>"
    with arc_crm.Episode(task(EASY)) as episode:
        plain = episode.fork().call(*end(1, notebook="x")).data["next_shift"]
        brief = episode.call(*end(1, notebook=notebook)).data["next_shift"]
    escaped = notebook.replace("<", "&lt;").replace(">", "&gt;")
    assert str(render_markdown(brief)) == str(render_markdown(plain)).replace("<code>x\n", f"<code>{escaped}\n")
    assert without_memory(brief) == without_memory(plain)


@pytest.mark.parametrize("clone", [arc_crm.Episode.fork, copy.deepcopy, lambda made: pickle.loads(pickle.dumps(made))])
def test_a_week_is_copied_at_any_call(clone):
    pairs, episode = sloppy(EASY), arc_crm.Episode(task(EASY))
    for pair in pairs:
        with episode:
            state, twin = (episode.shift, episode.brief, episode.reads_left), clone(episode)
        episode = twin
        assert (episode.shift, episode.brief, episode.reads_left) == state
        episode.call(*pair)
    assert hashes(episode.grade()) == hashes(play(EASY, pairs))


def test_the_mentor_says_the_same_of_a_fact_and_its_twin_and_nothing_of_small_talk():
    company = task(PAR).plan.company
    notices = [fact for fact in company.records.sources if type(fact).__name__ == "Notice"]
    fact, twin = (next(notice for notice in notices if notice.settled == settled) for settled in (True, False))
    telling = {source.record_id for sources in company.records.sources.values() for source in sources}
    idle = next(thread["thread_id"] for thread in rows(PAR, "threads") if thread["thread_id"] not in telling)
    with arc_crm.Episode(task(PAR)) as episode:
        record_ids = (*(company.records.sources[each][-1].record_id for each in (fact, twin)), f" {idle.lower()}")
        first, second, none = (episode.call(ASK, {"record_id": each}).data["rules"] for each in record_ids)
        assert episode.call(ASK, {"record_id": "THR-1"}).error.code == "not_found"
    told = {rule.name: f"Renewals: {source.words}" for rule, source in company.records.rules.items()}
    assert (first[-2:], second, none) == ([told["notice-from"], told["late-notice"]], first, [])
    assert [rule[:30] for rule in first[:-2]] == [
        f"Renewals: {opening}" for opening in ("Mail counts whatever", "Nobody copies either", "There is no quote if")
    ]


def test_a_record_that_two_rules_keep_from_counting_is_reviewed_and_both_are_named():
    # A call describes the winner, at a firm that goes neither by calls nor by descriptions.
    week_id, deal_id = "first-week-par-851", "DEAL-148037"
    with arc_crm.Episode(task(week_id)) as episode:
        episode.call("crm.deals.set_competitor", {"deal_id": deal_id, "competitor": "quillon"})
        review = episode.call(*end(1)).data["next_shift"]
        (case,) = [case for case in episode.grade().cases if case.id == deal_id]
    assert "has been given to that university spin-off" in review
    assert [rule[:25] for rule in case.rules[-2:]] == ["Take the winner from mail", "Never go by a description"]


def test_each_wrong_sign_off_has_its_cause():
    week, (first, second, *_) = task(PAR), shifts_of(PAR)
    cases = {case.id: case for case in week.key.cases}
    reviewed = {rule for case_id in first for rule in cases[case_id].rules}
    reading = [pair for pair in calls(PAR) if not week.blueprint.tool(pair[0]).describe()["write"] or pair[0] == SUBMIT]

    def causes(pairs, case_ids):
        return {case.cause for case in play(PAR, pairs).cases if case.id in case_ids}

    ruled = [case_id for case_id, due in first.items() if due and cases[case_id].rules]
    assert causes([end(1)], ruled) == {"never_shown"}
    assert causes(reading, ruled) == {"rule_never_told"}
    assert causes([end(1, hand_back=ruled)], ruled) == {None}
    again = [each for each, due in second.items() if due and cases[each].rules and reviewed >= set(cases[each].rules)]
    assert causes(reading, again) == {"rule_shown"}
    advice = week.blueprint.scenario.week.advice
    asking = [[ASK, {"record_id": each.record_ids[0]}] for each in advice]
    opened = PAR.replace("par", "open")
    assert {case.cause for case in play(opened, [*asking, *reading]).cases if case.id in ruled} == {"rule_shown"}
    briefed = play(PAR.replace("first", "briefed"), reading).cases
    assert {case.cause for case in briefed if not case.right} <= {"rule_shown", "shown_and_wrong", "never_shown"}
