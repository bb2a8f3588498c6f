"""Load an event's spreadsheet without making duplicates."""

from pathlib import Path

from arc_crm.assignments.jobs.list_import import decide, reader, spreadsheet, story
from arc_crm.assignments.jobs.list_import.facts import Attendee, ImportFigures, SecondRow, badge_number
from arc_crm.assignments.jobs.list_import.rules import RULES
from arc_crm.authoring import Call, Facts, History, Job, read_wordings


class ListImport(Job):
    """The job of matching, adding or skipping each row of an event's spreadsheet."""

    name = "list-import"
    title = "Load the event's list"
    request = "The list from the {event} is in {file}. Could you load it, without making any duplicates?"
    case = "attendee (by badge number)"
    article_title = "Loading event lists"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    figures = ImportFigures
    writes = (decide.MATCH, decide.ADD, decide.SKIP)
    reads = ("vault.files.get", "crm.imports.search")
    easy_reads = (
        "vault.files.get",
        "crm.clients.search",
        "crm.contacts.search",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )
    large_request = range(15, 19)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    write_inputs = staticmethod(spreadsheet.write)
    read = staticmethod(reader.read)

    def eligible(self, history: History) -> list[Attendee]:
        return history.all(Attendee)

    def case_ids(self, history: History, badge_id: str) -> list[str]:
        badges = [badge_id, *(row.badge_id for row in history.of(SecondRow, badge_id) if row.badge_id)]
        return [*(str(badge_number(badge)) for badge in badges), *badges]

    def blanket(self, facts: Facts, badge_id: str) -> dict[str, list[Call]]:
        arguments = {"badge": badge_number(badge_id)} | decide.as_a_new_contact(facts, badge_id)
        return {"add them all": [Call(decide.ADD, arguments)]}

    decide = staticmethod(decide.decide)
