"""What a model is sent in a week, and what is exported of one."""

import json

import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from arc_crm.integrations.gym import ArcCrmGymEnv
from tests.support import assert_one_line_error, cli, cli_json, hashes, play, task
from tests.weeks.ways import ASK, EASY, MEDIUM, PAR, SUBMIT, as_turns, net_of_sloppy, sloppy


def expected_requests(memory):
    """For each turn of the sloppy way, the role and the content of each message after the system prompt."""
    with arc_crm.Episode(task(MEDIUM)) as episode:
        messages = [("user", task(MEDIUM).brief)]
        for tool, arguments in sloppy(MEDIUM):
            yield messages
            data = episode.call(tool, arguments).data
            shown = json.dumps(data, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
            messages = [*messages, ("assistant", None), ("tool", shown)]
            if memory != "context" and (brief := data.get("next_shift")):
                messages = [("user", brief if memory == "notebook" else brief[: brief.index("\n## Your notebook")])]


def sent(endpoint):
    assert len({json.dumps(body["messages"][0]) for body in endpoint.requests}) == 1
    return [[(each["role"], each.get("content")) for each in body["messages"][1:]] for body in endpoint.requests]


def run(endpoint, *options):
    endpoint.script = as_turns(sloppy(MEDIUM))
    return cli_json("run", MEDIUM, "--model", "scripted", "--base-url", endpoint.url, "--api", "chat", *options)


@pytest.mark.parametrize("memory", ["notebook", "context", "none"])
def test_each_memory_sends_exactly_its_messages(endpoint, tmp_path, memory):
    ran = run(endpoint, "--out", tmp_path, *(() if memory == "notebook" else ("--memory", f" {memory.upper()}")))
    assert sent(endpoint) == list(expected_requests(memory))
    last = json.dumps(endpoint.requests[-1]["messages"])
    assert ("Ask early." in last, "Due: " in last, "Monday, shift 1" in last) == (
        memory != "none",
        memory != "none",
        memory == "context",
    )
    (result,) = ran["results"]
    assert (result["net"], result["end"], hashes(result)) == (
        net_of_sloppy(MEDIUM),
        "answered",
        hashes(play(MEDIUM, sloppy(MEDIUM))),
    )
    assert ran["agent"] == ("scripted" if memory == "notebook" else f"scripted (memory: {memory})")
    steps = json.loads((tmp_path / f"episodes/{MEDIUM}/1/trajectory.json").read_text())["steps"]
    assert sum(step["source"] == "agent" for step in steps) == len(sloppy(MEDIUM))


def test_a_resumed_run_keeps_its_memory_and_refuses_another(endpoint, tmp_path):
    run(endpoint, "--out", tmp_path, "--memory", "none")
    endpoint.requests.clear()
    assert run(endpoint, "--out", tmp_path, "-k", 2)["played"] == 1
    assert sent(endpoint) == list(expected_requests("none"))
    model = ("--model", "scripted", "--base-url", endpoint.url, "--api", "chat")
    assert_one_line_error(cli("run", MEDIUM, *model, "--out", tmp_path, "-k", 2, "--memory", "context"), "memory was")
    assert_one_line_error(cli("run", MEDIUM, *model, "--memory", "some"), "--memory", "notebook")
    assert_one_line_error(cli("run", MEDIUM, *model, "--memory", "none", "--surface", "cli"), "its notebook")
    assert_one_line_error(cli("run", MEDIUM, "--agent", "oracle", "--memory", "none"), "needs --model")


@pytest.fixture
def net_under_inspect(endpoint, tmp_path, monkeypatch):
    import inspect_ai

    from arc_crm.integrations.inspect import arc_crm as make

    for name, value in {"LOCAL_API_KEY": "none", "HOME": tmp_path, "XDG_DATA_HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))

    def evaluate(task_id, **given):
        endpoint.script = as_turns(sloppy(task_id))
        made = make("assignments-train", count=15, workflow="first-week", **given)
        options = {"display": "none", "max_retries": 0, "sample_id": task_id, "log_dir": str(tmp_path / "logs")}
        (log,) = inspect_ai.eval(made, "openai-api/local/scripted", endpoint.url, **options)
        return log.samples[0].scores["sign_off"].value["net"]

    return evaluate


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["notebook", "context"])
def test_inspect_sends_what_run_does(endpoint, net_under_inspect, memory):
    assert net_under_inspect(MEDIUM, memory=memory) == net_of_sloppy(MEDIUM)
    assert [[(role, text or None) for role, text in each] for each in sent(endpoint)] == list(expected_requests(memory))


@pytest.mark.slow
def test_run_and_inspect_give_the_net_that_the_trainers_tests_expect(endpoint, net_under_inspect):
    endpoint.script = as_turns(sloppy(EASY))
    ran = cli_json("run", EASY, "--model", "scripted", "--base-url", endpoint.url, "--api", "chat")
    assert (ran["net"]["value"], net_under_inspect(EASY)) == (net_of_sloppy(EASY),) * 2


def test_gymnasium_keeps_the_whole_conversation():
    environment = ArcCrmGymEnv("net", workflow="first-week")
    environment.reset(options={"task_id": MEDIUM})
    steps = [environment.step(turn) for turn in as_turns(sloppy(MEDIUM))]
    assert [step[1:3] for step in steps] == [(0, False)] * (len(steps) - 1) + [(net_of_sloppy(MEDIUM), True)]
    assert sum("Tuesday, shift 2" in step[0] for step in steps) == 1


def test_a_chat_forks_in_a_later_shift():
    turns = as_turns(sloppy(MEDIUM))
    chat = arc_crm.Chat(arc_crm.Episode(task(MEDIUM)))
    for turn in turns[:-1]:
        chat.step(turn)
    twin = chat.fork()
    twin.step(turns[-1])
    assert (len(twin.earlier_shifts), twin.end, chat.end, len(twin.messages) - len(chat.messages)) == (
        2,
        "answered",
        None,
        2,
    )
    with pytest.raises(arc_crm.InputError, match="notebook, context or none"):
        arc_crm.Chat(chat.episode, memory="all")


def test_the_limits_and_the_estimate_fit_the_whole_week():
    assert Limits.given().fitted("first-week-par-1", 700, 5) == Limits(1200, 450_000_000, 27_000)
    model = ("--model", "scripted", "--base-url", "http://127.0.0.1:9/v1", "--estimate")
    short, long = (cli_json("run", MEDIUM, *model, "--memory", memory) for memory in ("notebook", "context"))
    assert (short["turns"], 2 * short["input_tokens"] < long["input_tokens"]) == (len(task(MEDIUM).solution), True)


def exported(tmp_path, *arguments):
    cli_json("export", *arguments, "--out", tmp_path / "sft.jsonl")
    return [json.loads(line)["messages"] for line in (tmp_path / "sft.jsonl").read_text().splitlines()]


def calls_in(lines):
    functions = [call["function"] for line in lines for each in line for call in each.get("tool_calls", ())]
    return [(function["name"], function["arguments"]) for function in functions]


@pytest.mark.parametrize("kind", ["first", "briefed"])
def test_export_has_a_line_for_each_shift_and_no_knowledge_that_was_never_shown(tmp_path, kind):
    week = task(MEDIUM.replace("first", kind))
    lines = exported(tmp_path, week.id)
    assert [line[1]["content"].split("\n")[0][-12:] for line in lines] == [f"shift {n} of 3" for n in (1, 2, 3)]
    teacher = week.apprentice_calls() if kind == "first" else week.solution
    assert calls_in(lines) == [(call.tool.replace(".", "_"), call.arguments) for call in teacher]
    assert (ASK.replace(".", "_") in dict(calls_in(lines))) == (kind == "first")


@pytest.mark.slow
def test_export_of_a_run_leaves_out_those_who_knew_the_rules(tmp_path, endpoint):
    for agent in ("oracle", "careful", "apprentice"):
        cli_json("run", MEDIUM, "--agent", agent, "--out", tmp_path / agent)
    for agent in ("oracle", "careful"):
        assert "nothing to export" in cli("export", "--run", tmp_path / agent, "--out", tmp_path / "no.jsonl").stderr
    assert len(exported(tmp_path, "--run", tmp_path / "apprentice")) == 3
    for memory, lines in (("notebook", 3), ("context", 1)):
        endpoint.script = as_turns([call.tool, call.arguments] for call in task(MEDIUM).solution)
        model = ("--model", "scripted", "--base-url", endpoint.url, "--api", "chat", "--memory", memory)
        cli_json("run", MEDIUM, *model, "--out", tmp_path / memory)
        found = exported(tmp_path, "--run", tmp_path / memory)
        assert (len(found), [name for name, _ in calls_in(found)].count(SUBMIT.replace(".", "_"))) == (lines, 3)


def test_a_reader_is_shown_under_120_000_tokens_in_a_shift():
    assert max(reader.characters for reader in task(PAR).plan.readers) / 2.9 < 120_000
