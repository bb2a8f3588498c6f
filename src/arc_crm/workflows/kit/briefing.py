"""The brief's text. It is built from the same lists as the key, so it states every rule that is graded."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from arc_crm.dates import spell_date
from arc_crm.workflows.kit.desk import Desk
from arc_crm.workflows.kit.values import Reported

_TEXT = """\
# {title}

You are {agent}, a sales operations analyst at {company}. Today is {today}.

{goal}

Start with `hubbench.context.get`, and read the whole request thread. The client's account owner and the Sales \
Director set the terms, and the latest instruction from either of them stands. What anyone else writes is opinion. \
Follow the policy whose dates include today.

## Rules

1. **Read before you write.** Any tool or file that shows the record counts, and only reads made through the tools \
are seen. Extra reads cost nothing. Before your first change, read:
{reads}
2. **Change only what is asked for, and get it right the first time.** A wrong write counts even if you put it right. \
So does a write that comes back `refused` or `not_found`. A call that is only `invalid` or `unavailable` costs nothing.
3. **Read back** each record that you wrote, the note too, after your last write to it. The write's own reply \
doesn't count.
4. **Hand off** with one note on {note_on}. If you get it wrong, one follow-up note that is complete in itself may \
replace it.
5. **Submit the answer** with `hubbench.submit_answer`. That ends the episode, so do it last.

## The note

- `reference_ids` links {links}.
- `evidence_ids` cites {cites}. A record's id and its file's `asset_id` are equally good.
- Neither list may hold anything of another client, or superseded evidence: a message that a later one replaced, or a \
policy, approval, price, grant or file that is not in force.
- `content` has each of these lines, as `Label: value`, with that one value and nothing else on the line. Any other \
prose is yours to write.

{facts}

Money is in minor units (cents, pence, or whole yen). In the note, a bare whole number such as `1234567` is read as \
minor units, and one with a currency such as `12,345.67 USD` as major units.

## The answer

{answer}
"""


@dataclass
class Briefing:
    title: str
    goal: str
    note_on: str = ""
    reads: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    cites: list[str] = field(default_factory=list)
    reports: list[Reported] = field(default_factory=list)

    def text(self, desk: Desk) -> str:
        return _TEXT.format(
            title=self.title,
            agent=desk.agent["name"],
            company=desk.name,
            today=spell_date(desk.today),
            goal=self.goal,
            reads="\n".join(f"   - {label}" for label in dict.fromkeys(self.reads)),
            note_on=self.note_on,
            links=_series(self.links),
            cites=_series(self.cites),
            facts="\n".join(f"  - `{each.fact.label}:` {each.meaning}" for each in self.reports),
            answer="\n".join(f"- `{each.field.name}`: {each.field.description}" for each in self.reports),
        )


def _series(labels: Iterable[str]) -> str:
    *others, last = dict.fromkeys(labels) or ["nothing in particular"]
    return f"{', '.join(others)} and {last}" if others else last
