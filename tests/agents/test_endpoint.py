"""The settings that are refused before any request, and each attempt's seed."""

import pytest

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.runs.records import SETTINGS

URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--model", "m\udcff"), "isn't UTF-8 in the model's name"),
        (("--model", " "), "name is empty"),
        (("--base-url", "{url}\udcff"), "isn't UTF-8 in the base URL"),
        (("--base-url", "{url}\x01"), "base URL"),
        (("--model-args", '{"user": "\udcff"}'), "isn't UTF-8 in the model's arguments"),
        (("--api-key-env", "NO_SUCH_KEY"), "NO_SUCH_KEY is not set"),
        (("--api-key-env", "sk-hush"), "the variable is not set"),
    ],
    ids=ascii,
)
def test_settings_that_no_request_could_be_made_with_are_refused(arc, endpoint, tmp_path, options, words):
    option, value = options[0], options[1].replace("{url}", endpoint.url)
    refused = arc("arc-crm-001", "--model", "m", "--base-url", endpoint.url, option, value, "--out", tmp_path / "run")
    assert (refused.status, len(refused.stderr.splitlines()), endpoint.requests) == (2, 1, [])
    assert (words in refused.stderr, "hush" in refused.stderr, list(tmp_path.iterdir())) == (True, False, [])


def test_an_effort_of_a_servers_own_is_sent_on_chat(arc, endpoint):
    options = ("--base-url", endpoint.url, "--max-turns", 1, "--model-args", '{"reasoning_effort": "default"}')
    assert arc("arc-crm-001", "--model", "m", *options).status == 0
    assert endpoint.requests[0]["reasoning_effort"] == "default"


def test_a_run_sends_each_attempt_its_seed_and_records_the_one_that_was_given(arc, endpoint, tmp_path):
    options = ("--base-url", endpoint.url, "--max-turns", 2, "--model-args", '{"seed": 7}', "--out", tmp_path)
    for attempts in (2, 3):
        assert arc("arc-crm-001", "--model", "m", *options, "-k", attempts, "-n", 1).status == 0
    assert [each["seed"] for each in endpoint.requests] == [7] * 2 + [1_327_217_892] * 2 + [506_952_129] * 2
    assert SETTINGS.load(tmp_path / "run.json").model_args == {"seed": 7}


def arguments_of(attempt, **arguments):
    return Endpoint("m", "chat", URL, arguments).for_attempt(attempt).arguments


def test_each_attempt_has_a_seed_of_its_own():
    # 7, and then steps of 1,327,217,885, less 2 ** 31 = 2,147,483,648 where that is passed.
    assert [arguments_of(attempt, seed=7)["seed"] for attempt in (1, 2, 3)] == [7, 1_327_217_892, 506_952_129]
    seeds = [arguments_of(attempt, seed=seed)["seed"] for seed in range(20) for attempt in range(1, 501)]
    assert (len(set(seeds)), min(seeds), max(seeds) < 2**31) == (10_000, 0, True)


def test_a_seed_is_found_under_each_of_its_names_and_nothing_else_changes():
    config = {"seed": 7, "topK": 7}
    assert arguments_of(2, generationConfig=config) == {"generationConfig": {"seed": 1_327_217_892, "topK": 7}}
    assert config["seed"] == 7
    assert [arguments_of(2, random_seed=seed) for seed in (7, 7.0, "7")] == [{"random_seed": 1_327_217_892}] * 3
    for arguments in ({}, {"seed": None}, {"seed": -1}, {"metadata": {"seed": 7}}):
        assert arguments_of(2, **arguments) == arguments
