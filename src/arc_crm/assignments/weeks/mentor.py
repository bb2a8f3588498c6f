"""What the mentor knows: all that the thin handbook leaves out, by the kind of fact that it is about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from arc_crm.assignments.company import Company, Records
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.job import Job
from arc_crm.assignments.records.handbook import filled, slots_of
from arc_crm.assignments.weeks.topics import RULES, SENTENCES, Kinds
from arc_crm.world.seed import Advice


def sentences_of(article: str) -> list[str]:
    return re.split(r"(?<=\.)\s+", article.strip())


def customs(company: Company, job: Job) -> Iterator[tuple[str, Kinds]]:
    """Yields each sentence of a job's whole article that is about some kinds of fact, and holds in every company."""
    slots = slots_of(company.history, job.figures_in(company.history))
    for sentence in sentences_of(job.article):
        for opening, kinds in SENTENCES[job.name].items():
            if sentence.startswith(opening):
                yield filled(sentence, slots), kinds


def records_telling(records: Records, fact: Fact) -> list[str]:
    """The ids of the records that tell a fact, without those that only help to make sense of it."""
    sources = records.sources[fact]
    return [source.record_id for source in [source for source in sources if source.words] or sources]


def advice_on(company: Company, jobs: Sequence[Job]) -> tuple[Advice, ...]:
    """The rules of these jobs that the mentor gives for each record. A fact's record and its twin's get the same."""
    records, by_record = company.records, defaultdict[str, dict[str, None]](dict)
    for job in jobs:
        house_rules = ((records.rules[rule].words, RULES[rule]) for rule in job.rules)
        for words, kinds in (*customs(company, job), *house_rules):
            for fact in (fact for kind in kinds for fact in company.history.all(kind)):
                for record_id in records_telling(records, fact):
                    by_record[record_id][f"{job.article_title}: {words}"] = None
    by_rules = defaultdict[tuple[str, ...], list[str]](list)
    for record_id, rules in by_record.items():
        by_rules[tuple(rules)].append(record_id)
    return tuple(Advice(rules, tuple(sorted(record_ids))) for rules, record_ids in by_rules.items())
