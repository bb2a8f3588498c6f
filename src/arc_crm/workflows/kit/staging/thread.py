"""Request threads: somebody asks, the terms are corrected, and others chip in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.workflows.crm.tables import TOPICS
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.mail import Mailroom, first_name
from arc_crm.workflows.kit.staging.papers import take_minutes
from arc_crm.workflows.kit.twists import LATE_CORRECTION, MISSING_FACT

Terms = dict[str, str]
"""What a message asks for: a sentence or two on each topic."""

_OWN_CORRECTIONS = (
    "Sorry, I wrote that from memory and got it wrong. Please drop my earlier message and go by this one.",
    "I've just come off a call with them, and things have changed. This replaces what I sent before.",
    "Hold on, I was looking at old notes. Forget my last request; here it is again, properly.",
)
_OVERRULINGS = (
    "I've been through this with {owner}, and the earlier request is withdrawn. Please do this instead.",
    "Stepping in here, as {owner} had old information. This replaces the request above.",
)
_OPINIONS = (
    "It's not my account and not my call, but here is what I would do.",
    "Only just seen this thread. I know I don't get to decide, but for what it's worth:",
)
_CHATTER = (
    "Following this one, as I'm with the client next week. Nothing to add from my side.",
    "Thanks for copying me. No technical concerns here.",
    "Noted. I'll keep an eye on the record for the handoff.",
)
_AMENDMENTS = (
    "One change, to {about}. {sentence} The rest of the request as it now is stands.",
    "An update on {about}, and on nothing else. {sentence}",
    "The request stays as it is, apart from {about}. {sentence}",
)
_RETRACTIONS = (
    "Please ignore my message of {time}. I had the wrong file open. Things stand as they did before it.",
    "Scrap what I sent at {time}, which was meant for another thread. Nothing else changes.",
)
_NOTHING_TO_ADD = "I have nothing to add on that. What the thread, the files and the records say is all there is."


@dataclass
class Thread:
    """A request thread as it was staged, with the parts of it that the plan must read."""

    messages: list[Record]
    deciding: list[Record]
    """The messages whose terms stand, in order."""
    late: list[Record] = field(default_factory=list)
    """The messages that arrive only during the episode."""
    minutes: Record | None = None
    """The file of the client's minutes, if the terms point to it for a topic."""
    reply: Record | None = None
    """Under the missing-fact twist, the reply that gives the fact when the agent asks."""

    @property
    def first(self) -> Record:
        return self.messages[0]


def write_thread(
    desk: Desk,
    client: Record,
    subject: str,
    first: Terms,
    final: Terms,
    opinion: Terms,
    interim: Terms | None = None,
    minuted: Sequence[str] = (),
    askable: str | None = None,
) -> Thread:
    """Stages the request thread, in which the client's owner asks for `first`, and `final` then replaces it.

    A colleague with no say may urge `opinion`. The hard tier spreads `final` out. One topic of `interim` is first
    stated that way and then amended, one of `minuted` is only in the client's minutes, and under the missing-fact twist
    nobody states `askable` until they are asked.
    """
    writer = _ThreadWriter(desk, client, subject)
    if not desk.hard:
        return writer.plain(first, final, opinion)
    missing = askable if MISSING_FACT in desk.twists else None
    amendable = {topic: wrong for topic, wrong in (interim or {}).items() if topic != missing}
    if not amendable or (MISSING_FACT in desk.twists and not askable):
        raise WorkflowError("A hard thread needs `interim` terms, and for the missing-fact twist an `askable` topic.")
    amended = desk.dice.pick(list(amendable))
    first = {topic: text for topic, text in first.items() if topic != missing}
    stated = {topic: text for topic, text in final.items() if topic != missing}
    minutes = None
    if minuted:
        topic = desk.dice.pick([term for term in minuted if term not in (missing, amended)] or list(final)[:1])
        minutes, stated[topic] = take_minutes(desk, client, topic, final[topic], first.get(topic))
    thread = writer.tangled(first, stated, opinion, amended, amendable[amended])
    thread.minutes = minutes
    for topic in TOPICS:
        body = final[topic] if topic == missing else _NOTHING_TO_ADD
        reply = desk.add("replies", topic=topic, sender=writer.owner["name"], body=body)
        if topic == missing:
            thread.reply = reply
    return thread


class _ThreadWriter:
    """Writes the messages of one thread, and keeps them in order."""

    def __init__(self, desk: Desk, client: Record, subject: str) -> None:
        self.desk = desk
        self.dice = desk.dice
        self.owner = desk.owner(client)
        self.mailroom = Mailroom(desk, subject, client["client_id"])
        self.messages: list[Record] = []

    def send(self, sender: Record, text: str) -> Record:
        self.messages.append(self.mailroom.send(sender, text))
        return self.messages[-1]

    def _authority(self) -> Record:
        """Draws somebody who may set the terms: the client's owner or the Sales Director."""
        return self.owner if self.dice.chance(0.6) else self.desk.director

    def _outsider(self) -> Record:
        """Draws an executive who doesn't own the client, and so has no say."""
        return self.dice.pick([executive for executive in self.desk.executives if executive is not self.owner])

    def _open(self, first: Terms, replacement: Terms) -> Record:
        """Sends the first request, perhaps some chatter, and the message that replaces it. Returns that last one."""
        self.desk.supersede(self.send(self.owner, _joined(first)))
        if self.dice.chance(0.4):
            self.send(self.desk.engineer, self.dice.pick(_CHATTER))
        author = self._authority()
        opening = self.dice.pick(_OWN_CORRECTIONS if author is self.owner else _OVERRULINGS)
        return self.send(author, f"{opening.format(owner=first_name(self.owner))}\n\n{_joined(replacement)}")

    def plain(self, first: Terms, final: Terms, opinion: Terms) -> Thread:
        """The standard tier's thread: a request, its replacement, and usually an opinion."""
        deciding = self._open(first, final)
        if self.dice.chance(0.75):
            self.send(self._outsider(), f"{self.dice.pick(_OPINIONS)} {_joined(opinion)}")
        return Thread(self.messages, [deciding])

    def tangled(self, first: Terms, final: Terms, opinion: Terms, amended: str, wrong: str) -> Thread:
        """The hard tier's thread. The replacement says `wrong` on the topic `amended`, until an amendment mends it.

        Messages that change nothing come before and after the amendment.
        """
        request = self._open(first, final | {amended: wrong})

        def amend(sender: Record, sentence: str) -> Record:
            return self.send(sender, self.dice.pick(_AMENDMENTS).format(about=TOPICS[amended], sentence=sentence))

        def misdirect() -> None:
            """Somebody with a say amends the topic wrongly, and then takes that back."""
            author = self._authority()
            retracted = amend(author, first.get(amended, wrong))
            self.desk.supersede(retracted)
            self.send(author, self.dice.pick(_RETRACTIONS).format(time=retracted["sent_at"][11:16]))

        # The second is worded just as a real amendment is, so only who sent it tells them apart.
        noise: list[Callable[[], object]] = [
            lambda: self.send(self._outsider(), _joined(opinion)),
            lambda: amend(self._outsider(), wrong),
        ]
        if amended in first and self.dice.chance(0.5):
            noise.append(misdirect)
        noise = self.dice.shuffled(noise)
        split = len(noise) if self.dice.chance(0.08) else self.dice.between(0, len(noise) - 1)
        for send_noise in noise[:split]:
            send_noise()
        arrived = len(self.messages)
        if is_late := LATE_CORRECTION in self.desk.twists:
            self.mailroom.skip_to_today()
        amendment = amend(self._authority(), final[amended])
        for send_noise in noise[split:]:
            send_noise()
        return Thread(self.messages, [request, amendment], self.messages[arrived:] if is_late else [])


def _joined(terms: Terms) -> str:
    return " ".join(terms.values())
