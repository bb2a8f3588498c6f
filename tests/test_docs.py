import re

import typer

from arc_crm.cli.app import app
from arc_crm.families import domain_named
from tests.support import ROOT, play, task

TOOLS_PAGE = ROOT / "docs/tools.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")]


def table_of(tools):
    lines = ["| Tool | Kind | Arguments | What it does |", "| --- | --- | --- | --- |"]
    for tool in tools:
        schema = tool.arguments.schema
        arguments = ", ".join(f"`{name}{'' if name in schema['required'] else '?'}`" for name in schema["properties"])
        lines.append(f"| `{tool.name}` | {tool.kind} | {arguments or 'none'} | {tool.description} |")
    return "\n".join(lines) + "\n"


def with_current_tools(page):
    heading = "\n## The company's tools\n\nThese are for [assignments](assignments.md#the-budget).\n\n"
    tables = (table_of(domain_named(name).tools) for name in ("crm", "company"))
    return page.partition("| Tool | Kind |")[0] + heading.join(tables)


def test_the_table_of_tools_is_current():
    assert TOOLS_PAGE.read_text() == with_current_tools(TOOLS_PAGE.read_text()), "Run `make refresh`."


def commands(group, prefix="arc-crm"):
    for name, command in group.commands.items():
        if getattr(command, "commands", None):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def test_every_command_and_option_is_documented():
    manual = "\n".join(page.read_text() for page in PAGES)
    for name, command in commands(typer.main.get_command(app)):
        assert name in manual
        for option in command.params:
            assert option.param_type_name != "option" or any(spelling in manual for spelling in option.opts), (
                option.opts
            )


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
    assert all(page.name in PAGES[0].read_text() for page in PAGES[1:])


def test_the_worked_assignment_is_todays():
    made = task("renewal-book-easy-1311")
    (item,) = play(made.id, [(call.tool, call.arguments) for call in made.naive_calls()]).items
    request = next(line for line in made.brief.splitlines() if line.startswith(">"))
    for page in (PAGES[0], ROOT / "docs/assignments.md"):
        quoted = (request, item.message, *(record.words for record in item.records))
        assert [words for words in quoted if words not in page.read_text()] == [], page
