"""Prints digests of all that version 1 of the tasks promises. It uses only the public API, so any release can run it.

tests/fixtures/behaviour-version-1.json is what the release of version 1 printed. It is never regenerated.
"""

import hashlib
import json

import arc_crm

FILTERS = [
    {},
    {"tier": "hard"},
    {"tier": "standard", "without_workflow": ["bounded-quote", "contact-onboarding"]},
    {"workflow": ["pipeline-review", "stage-correction"]},
    {"twist": ["none", "injection"]},
]
PREFIXES = ("CL", "THR", "POL", "SRV")


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def suites():
    for suite, count, secret in [
        ("core", None, None),
        *((*each, secret) for each in (("test", None), ("train", 300)) for secret in (None, "hush")),
    ]:
        for filters in FILTERS[2:] if suite == "core" else FILTERS:
            listed = arc_crm.list_tasks(suite, count=count, secret=secret, **filters)
            yield f"{suite} {secret} {json.dumps(filters)}", digest(listed)


def mistakes(task):
    """Each reference call, after spoiled forms of it. Some name a table and a tool that version 1 lacks."""
    for call in task.solution[:-1]:
        yield call.tool, call.arguments | {"no_such_field": 1}
        for prefix in PREFIXES if "evidence_ids" in call.arguments else ():
            yield call.tool, call.arguments | {"evidence_ids": [f"{prefix}-1"]}
        yield "arccrm.surveys.list", {}
        yield call.tool, call.arguments


def hashes(task, calls):
    with arc_crm.Episode(task) as episode:
        for tool, arguments in calls:
            episode.call(tool, arguments)
        verdict = episode.grade()
        return [verdict.state_sha256, verdict.trace_sha256]


def tasks():
    listed = [(each, None) for each in (*arc_crm.list_tasks("core"), *arc_crm.list_tasks("train", count=24))]
    for task_id, secret in [*listed, *((each, "hush") for each in arc_crm.list_tasks("train", count=2, secret="hush"))]:
        task = arc_crm.load_task(task_id, secret=secret)
        chat = arc_crm.Chat(arc_crm.Episode(task))
        reference = [(call.tool, call.arguments) for call in task.solution]
        yield task_id, digest([chat.messages, chat.tools, hashes(task, reference), hashes(task, mistakes(task))])


if __name__ == "__main__":
    print(json.dumps(dict([*suites(), *tasks()]), indent=1))
