"""A user's own job, from one file."""

import json

import pytest

import arc_crm
from arc_crm.agents.connection import connect
from arc_crm.assignments.qualification.wordings import wording_problems
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces import SURFACES
from tests.support import ROOT, assert_one_line_error, cli, cli_json, hashes

EXAMPLE = ROOT / "examples/site_visits.py"
EASY, MEDIUM = "site-visits-easy-1000", "site-visits-medium-1000"
BOOK = "apps.visits.book"


@pytest.fixture(scope="module")
def visits():
    return arc_crm.load_task(MEDIUM, workflows=EXAMPLE)


def changed(folder, old, new):
    source = EXAMPLE.read_text()
    assert old in source
    (folder / "job.py").write_text(source.replace(old, new))
    return folder / "job.py"


@pytest.mark.slow
def test_the_example_is_short_and_qualifies_at_every_tier():
    assert len(EXAMPLE.read_text().splitlines()) < 150
    finished = cli("qualify", "--workflows", EXAMPLE, "--count", 5)
    assert (finished.returncode, "Qualified: all 5 tasks" in finished.stdout) == (0, True), finished.stdout


def test_its_tools_are_on_every_surface_with_the_same_hashes(visits):
    local, verdicts = LocalServer(SURFACES), []
    booking = next(call.arguments for call in visits.solution if call.tool == BOOK)
    whose = {"client_id": booking["client_id"]}
    for surface in ("python", *SURFACES):
        with arc_crm.Episode(visits) as episode, connect(surface, episode.world, local) as crm:
            assert crm.call(BOOK, whose | {"city": "<b>Oslo</b>"}).ok
            assert crm.call("apps.visits.search", whose).ok
            assert crm.call("apps.visits.clear", whose).ok
            assert all(crm.call(call.tool, call.arguments).ok for call in visits.solution)
            verdicts.append(episode.grade())
    assert [(verdict.strict_pass, hashes(verdict)) for verdict in verdicts] == [(True, hashes(verdicts[0]))] * 5


def test_a_row_is_replaced_found_and_cleared_and_a_write_gives_nothing_away(visits):
    whose = {"client_id": next(call.arguments["client_id"] for call in visits.solution if call.tool == BOOK)}
    with arc_crm.Episode(visits) as episode:
        for city in ("Oslo", "Riga"):
            episode.call(BOOK, whose | {"city": city})
        nobody = episode.call(BOOK, {"client_id": "CL-1", "city": "Riga"})
        assert nobody.data == {"visit_id": "VIS-1", "client_id": "CL-1", "city": "Riga", "reads_left": 2000}
        found = episode.call("apps.visits.search", {"query": "RIGA"}).data["records"]
        assert [(row["client_id"], row["city"]) for row in found] == [(whose["client_id"], "Riga")]
        episode.call("apps.visits.clear", whose)
        assert episode.call("apps.visits.search").data["total"] == 0


def test_a_run_is_regraded_and_reported_without_the_file(tmp_path):
    path = changed(tmp_path, "site visit for", "visit for")
    cli_json("run", EASY, "--workflows", path, "--agent", "oracle", "--out", tmp_path / "run")
    path.unlink()
    assert cli_json("grade", tmp_path / "run")["results"][0]["strict_pass"]
    assert cli_json("report", tmp_path / "run")["runs"][0]["episodes"] == 1


def test_a_fact_may_be_posted_in_chat_by_someone_whom_the_article_names(tmp_path):
    path = changed(tmp_path, "scribe.mail(", "scribe.post(")
    source = path.read_text().replace("sender=move.sender", 'author="director", channel="support"')
    source = source.replace("Each client gets", "Ask {director}. Each client gets")
    path.write_text(source + '        reader.read_all("chat.posts.search", channel="support")\n')
    with arc_crm.Episode(arc_crm.load_task(MEDIUM, workflows=path)) as episode:
        said = [record for item in episode.grade().items for record in item.records if record.words]
        post = episode.call("chat.posts.get", {"post_id": said[0].id}).data["thread"][0]
        (listed,) = [
            entry for entry in episode.call("hubbench.context.get").data["handbook"] if "visits" in entry["title"]
        ]
        article = episode.call("handbook.articles.get", {"article_id": listed["article_id"]}).data
    assert (post["channel"], post["text"]) == ("support", said[0].words)
    assert article["text"].startswith(f"Ask {post['author']}. ")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('    title = "Book the site visits"\n', "", "needs its `title`"),
        ('"site-visits"', '"Site visits"', "lower-case words joined by hyphens"),
        ('"site-visits"', '"lead-intake"', "name is taken"),
        ('"site-visits"', '"inbox"', "name is taken"),
        ("CITIES = (", "raise SystemExit(0)\nCITIES = (", "job.py: SystemExit: 0"),
        (
            "def draw(self, history, dice) -> None:",
            "def draw(self, history, dice):\n        raise SystemExit",
            "SystemExit",
        ),
        ('    name = "site-visits"\n', "", "needs its `name`"),
        ("{clients}", "them", "needs {clients}"),
        ("def blanket(", "def blankets(", "SiteVisits needs its method `blanket`"),
        ('"VIS"', '"CL"', "prefix CL is taken"),
        ('"city", "text"', '"city", "str"', "a field's kind is one of"),
        (', "book"),)', "),)", "can change nothing"),
        ("frozen=True, eq=False", "frozen=True", "eq=False"),
        ('"move_twin": {', '"twin": {', 'no wordings for "move_twin"'),
        (", city=move.city)", ")", "slot 'city'"),
        ("sender=move.sender", 'sender="boss"', "one of signatory, buyer, admin"),
        ('"city": city}', '"town": city}', "decides on a call of apps.visits.book that fails"),
        (', "mail.threads.get")', ")", "only the job's `easy_reads`"),
        ("dice.pick([each", "dice.choose([each", "job.py: AttributeError"),
        ("history.happens(dice, 0.6)", "False", "finds no request"),
    ],
)
def test_a_usual_mistake_is_one_clear_line(tmp_path, old, new, words):
    task_id = MEDIUM if new in ("False", '"twin": {') else "site-visits-easy-1001"
    assert_one_line_error(cli("solution", task_id, "--workflows", changed(tmp_path, old, new)), words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('reader.read("mail.threads.get", thread_id=thread["thread_id"])', "pass", "which no call showed"),
        ('is_twin=sender != "signatory" or not done', "is_twin=True", "A twin of moved changes the answer"),
        ('                "Do note that {city}', '                # "Do note that {city}', "has 7 wordings"),
    ],
)
def test_qualify_names_what_makes_a_job_unfair(tmp_path, old, new, words):
    finished = cli("qualify", MEDIUM, "--workflows", changed(tmp_path, old, new), "--quick")
    assert (finished.returncode, words in " ".join(finished.stdout.split())) == (1, True), finished.stdout


BASES = """
from abc import ABC, abstractmethod


class Unused(Job, ABC):
    pass


class Abstract(Job):
    @abstractmethod
    def region(self): ...


class Shared(Abstract):
    def region(self):
        return "north"


class SiteVisits(Shared):"""


def test_base_classes_are_no_jobs_and_excuse_no_missing_method(tmp_path):
    path = changed(tmp_path, "class SiteVisits(Job):", BASES)
    # The example becomes a base that lacks nothing but a name.
    source = path.read_text().replace('    name = "site-visits"\n', "")
    source += "".join(f'\nclass {name}(SiteVisits):\n    name = "{name.lower()}"\n' for name in ("North", "South"))
    path.write_text(source + "Alias = North\n")
    listed = cli_json("tasks", "--workflows", path, "--tier", "easy", "--count", 3)
    assert [entry["task_id"] for entry in listed] == ["north-easy-1000", "south-easy-1000", "north-easy-1001"]
    path.write_text(source.replace("def blanket(", "def blankets("))
    assert_one_line_error(cli("tasks", "--workflows", path), "North needs its method `blanket`")


PICK = "dice.pick([each for each in CITIES if each != client.city])"
UNSTEADY = "another task each time that it is generated"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "new", "status", "words"),
    [
        ("", "dice.pick(list(set(CITIES) - {client.city}))", 1, UNSTEADY),
        ("import random", "random.choice([each for each in CITIES if each != client.city])", 1, UNSTEADY),
        ("import random; random.seed(0)", "random.choice(sorted(set(CITIES) - {client.city}))", 1, UNSTEADY),
        ("import sys", "sys.exit(0)", 1, "SystemExit: 0"),
        ("import os", "os._exit(0)", 2, "ended early, with status 0"),
        ("", f"print('Drawing') or {PICK}", 0, "Solved and grounded"),
    ],
)
def test_a_job_must_give_the_same_task_in_another_process(tmp_path, top, new, status, words):
    path = changed(tmp_path, PICK, new)
    path.write_text(f"{top}\n{path.read_text()}")
    finished = cli("qualify", MEDIUM, "--workflows", path, "--quick")
    assert (finished.returncode, words in finished.stdout + finished.stderr) == (status, True), finished.stdout


def test_a_job_that_exits_while_it_is_qualified_fails_beside_a_sound_workflow(tmp_path):
    exits = "import sys, traceback\n        if any(frame.name == 'qualify' for frame in traceback.extract_stack()):\n"
    path = changed(tmp_path, "moves = [", f"{exits}            sys.exit(0)\n        moves = [")
    files = ("--workflows", ROOT / "examples/lost_deal.py", "--workflows", path)
    finished = cli("qualify", "lost-deal-standard-1000", MEDIUM, *files, "--quick", "--json")
    workflow, job = json.loads(finished.stdout)["tasks"]
    assert (finished.returncode, workflow["problems"], job["problems"][0].endswith("SystemExit: 0")) == (1, [], True)


@pytest.mark.slow
def test_a_file_of_workflows_and_a_file_of_jobs_are_both_qualified_at_every_tier():
    files = ("--workflows", ROOT / "examples/lost_deal.py", "--workflows", ROOT / "examples/site_visits.py")
    checked = {entry["task_id"].rpartition("-")[0] for entry in cli_json("qualify", *files, "--quick")["tasks"]}
    jobs = {f"site-visits-{tier}" for tier in ("easy", "medium", "open", "par", "tight")}
    assert checked == {"lost-deal-standard", "lost-deal-hard", *jobs}


@pytest.mark.slow
def test_a_job_that_never_draws_a_twin_fails_and_a_company_that_lacks_a_rare_one_does_not(tmp_path):
    path = changed(tmp_path, ', ("signatory", False), ("buyer", True)])', "])")
    finished = cli("qualify", "site-visits-open-1000", "credit-holds-open-704", "--workflows", path, "--quick")
    assert [line for line in finished.stdout.splitlines() if "no twin" in line] == [
        "site-visits-open-1000: The complication moved has no twin."
    ]


def test_guessable_wordings_fail_the_check():
    pools = {pool: [f"We moved {pool[0] * count}" for count in range(1, 9)] for pool in ("held_out", "train")}
    assert list(wording_problems({"move": pools})) == [
        f'"mov" is in more than half of the {pool} pool of "move", so one search would find it.' for pool in pools
    ]
