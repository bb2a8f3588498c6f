"""Getting a model's next turn: the retries, and what each ruling of `faults` leads to."""

import threading
import time
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from arc_crm.agents.meter import Meter
from arc_crm.agents.providers import faults
from arc_crm.agents.providers.bills import Bill
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.faults import Reply, RequestFailed, Ruling
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.transcript import Incident
from arc_crm.agents.usage import Usage
from arc_crm.core.canonical import Record, excerpt, printable
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.core.redaction import redact

if TYPE_CHECKING:
    from arc_crm.agents.providers.wire import Wire

_MOST_KEPT_CHARACTERS = 2000
_MOST_SHOWN_CHARACTERS = 400
_QUEUES: dict[tuple[str, str], threading.Lock] = {}
"""A lock for each address and model that this process has found crowded."""
_SMALLEST_CONTEXT = 1024
"""A lower count is a placeholder, or of the uncached part alone."""
_MOST_STALLS = 3


@dataclass(frozen=True)
class Turn:
    """What the model did, or failed to do, with one of its turns."""

    message: Record | None
    """The assistant's message. None if the server gave only an error."""
    ruling: Ruling | None
    seconds: float
    """The time of the request that counted, without those that failed or the waits between them."""


class ModelClient(Protocol):
    """One conversation's client of a model's API. It never retries a failure: that is for the caller to decide."""

    wire: "Wire"

    def send(self, messages: list[Record], tools: list[Record]) -> Reply:
        """Asks for the next turn, given the whole conversation in the OpenAI chat format. Raises RequestFailed."""

    def do_without(self, failure: RequestFailed) -> bool:
        """Drops an optional setting of ours that a refusal names. Gives whether there was one to drop."""

    def close(self) -> None: ...


def open_client(endpoint: Endpoint) -> ModelClient:
    """Makes the client for an endpoint's API. Nothing is sent.

    Raises InputError if its library is missing, or the proxy is unusable.
    """
    if endpoint.api == "chat":
        from arc_crm.agents.providers.chat_completions import ChatCompletions

        return ChatCompletions(endpoint)
    from arc_crm.agents.providers.native import NativeClient

    return NativeClient(endpoint)


class Asker:
    """Asks for the turns of one conversation, and keeps their usage and the server's words in its transcript."""

    def __init__(self, endpoint: Endpoint, price: Price | None, meter: Meter, patience: float) -> None:
        """`patience` is the most seconds that the conversation may lose to failed requests and waits."""
        self._endpoint = endpoint
        self._price = price
        self._meter = meter
        self._transcript = meter.transcript
        self._patience = patience
        self._client = open_client(endpoint)
        self._watch = TruncationWatch()
        self._turns = 0

    def close(self) -> None:
        try:
            # There are bills left only if a request was interrupted.
            self._count(is_turn=False)
        finally:
            self._client.close()

    def ask(self, messages: list[Record], tools: list[Record]) -> Turn:
        """Asks the model for its next turn, and retries where a failure may be temporary.

        Raises InputError for a fault of the settings, and EpisodeError for one of the infrastructure.
        """
        self._turns += 1
        failures = 0
        while True:
            outcome, seconds = self._send(messages, tools)
            if isinstance(outcome, Reply):
                return self._take_reply(outcome, messages, tools, seconds)
            if self._client.do_without(outcome):
                self._count(is_turn=False)
                self._note("retry", str(outcome))
                continue
            ruling = faults.judge_failure(outcome, is_opening=self._turns == 1)
            self._count_failure(ruling)
            said = self._note(ruling, str(outcome))
            if ruling not in ("retry", "crowded"):
                self._raise_unless_the_models(ruling, said)
                return Turn(None, ruling, seconds)
            if ruling == "crowded":
                _note_crowded(self._endpoint)
            self._wait(outcome, failures, seconds, said)
            failures += 1

    def _send(self, messages: list[Record], tools: list[Record]) -> tuple[Reply | RequestFailed, float]:
        """Makes one request, if the run allows it, and times it. A reply that broke off is a failure like any other."""
        outcome: Reply | RequestFailed
        with _turn_at(self._endpoint):
            self._meter.require_money()
            started = time.monotonic()
            try:
                outcome = self._client.send(messages, tools)
                if faults.broke_off(outcome):
                    outcome = RequestFailed(f"a reply that broke off: {outcome.finish}")
            except RequestFailed as failure:
                outcome = failure
            return outcome, time.monotonic() - started

    def _take_reply(self, reply: Reply, messages: list[Record], tools: list[Record], seconds: float) -> Turn:
        """Judges and counts a reply. Raises InputError if it shows a server that no episode could be played on."""
        address, transcript = self._endpoint.address, self._transcript
        offered = {tool["function"]["name"] for tool in tools}
        ruling, words = faults.judge_reply(reply, offered, is_opening=self._turns == 1)
        usage = self._count(is_turn=ruling != "settings")
        said = self._note(ruling, words) if ruling else ""
        if (served := _fit_to_keep(reply.served_model)) not in ("", *transcript.served_models):
            transcript.served_models.append(served)
        if ruling == "settings":
            raise InputError(
                f"{address} doesn't parse this model's tool calls, so none would run. Turn on its tool-call parser: "
                "--enable-auto-tool-choice and --tool-call-parser for vLLM, --tool-call-parser for SGLang, or --jinja "
                f"and a chat template with tools for llama.cpp. The first reply had {said}"
            )
        if self._watch.is_cut(usage.input_tokens) or self._is_capped(usage.input_tokens, messages, tools):
            raise InputError(
                f"{address} silently cuts the conversation: it is longer than the input tokens (prompt_tokens) say, "
                f"which stay at {self._watch.peak:,} or under. Give the server a longer context. For Ollama, set "
                "OLLAMA_CONTEXT_LENGTH=65536."
            )
        return Turn(reply.message, ruling, seconds)

    def _is_capped(self, input_tokens: int, messages: list[Record], tools: list[Record]) -> bool:
        """Whether a count that is just the size of a context stays the same for a longer request, which is no turn.

        A model whose brief was cut away may take one turn only, which is too few for the watch. The other APIs' clients
        keep each reply for the history, so only `chat` can be asked twice.
        """
        if self._endpoint.api != "chat" or not _is_a_contexts_size(input_tokens):
            return False
        *earlier, last = messages
        self._send([*earlier, last | {"content": f"{last['content']}\nGo on with the task."}], tools)
        counts = [bill.usage.input_tokens for bill in self._client.wire.bills]
        self._count(is_turn=False)
        return counts == [input_tokens]

    def _count(self, *, is_turn: bool) -> Usage:
        """Prices and counts all that the last request was billed. Gives the turn's usage, if it was a turn."""
        usages = [self._priced(bill) for bill in self._client.wire.bills]
        self._client.wire.bills.clear()
        # A library may have asked more than once, and then its last response is the turn.
        used = usages.pop() if is_turn and usages else Usage()
        for usage in usages:
            self._meter.count(usage, is_discarded=True)
        if is_turn:
            self._meter.count(used)
        return used

    def _count_failure(self, ruling: Ruling) -> None:
        """Counts what a failed request was billed. Of these, only a malformed call is a turn."""
        if ruling == "malformed" and not self._client.wire.bills:
            # The turn keeps its place in the list. The meter would take it for a cost that it can't know.
            self._transcript.usage.append(Usage())
        else:
            self._count(is_turn=ruling == "malformed")

    def _priced(self, bill: Bill) -> Usage:
        """A bill's usage, at the cost that it states or else at the price."""
        if bill.usage.cost is not None or self._price is None:
            return bill.usage
        return replace(bill.usage, cost=self._price.charge(bill))

    def _note(self, ruling: Ruling, words: str) -> str:
        """Keeps the server's words, and gives as much of them as suits a message."""
        words = _fit_to_keep(words)
        self._transcript.incidents.append(Incident(self._turns, ruling, words))
        return words[:_MOST_SHOWN_CHARACTERS]

    def _wait(self, failure: RequestFailed, failures_before: int, seconds_lost: float, said: str) -> None:
        """Sleeps before a retry. Raises EpisodeError if the retries or the patience have run out."""
        wait = faults.seconds_to_wait(failure, failures_before)
        self._patience -= seconds_lost + wait
        if failures_before == self._endpoint.retries or self._patience < 0:
            route = self._client.wire.route
            raise EpisodeError(f"{route} failed {failures_before + 1} times, last with {said}") from None
        time.sleep(wait)

    def _raise_unless_the_models(self, ruling: Ruling, said: str) -> None:
        """Raises if the ruling blames the infrastructure or the settings, and returns if it blames the model."""
        endpoint, route = self._endpoint, self._client.wire.route
        if ruling == "error":
            raise EpisodeError(f"{route} refuses the request. {said}") from None
        if ruling == "settings":
            asked = f"the request for the model {excerpt(endpoint.model)} with --api {endpoint.api}"
            raise InputError(f"{route} refuses {asked}, and would refuse every other. {said}") from None


def _fit_to_keep(words: str) -> str:
    """A server's words as one line of bounded length. Secrets are hidden first, so that the cut goes through none."""
    return printable(" ".join(redact(words).split())[:_MOST_KEPT_CHARACTERS])


def _note_crowded(endpoint: Endpoint) -> None:
    """From now on, this process sends one request at a time to a server whose cache can't hold all of its episodes.

    Retries alone wouldn't do: the server fails every request in its cache, and they would all come back together.
    """
    _QUEUES.setdefault((endpoint.url, endpoint.model), threading.Lock())
    warnings.warn(
        f"The cache of {endpoint.address} can't hold these episodes at once, so they now take turns. "
        "A larger one (-c, for llama.cpp) would be faster.",
        stacklevel=1,
    )


def _turn_at(endpoint: Endpoint) -> AbstractContextManager[object]:
    """What to hold during a request."""
    return _QUEUES.get((endpoint.url, endpoint.model)) or nullcontext()


class TruncationWatch:
    """A check for a server that silently drops what doesn't fit its context, by the input tokens that it reports.

    The history only grows, so the count should too. One fall proves nothing: some servers drop earlier reasoning.
    """

    def __init__(self) -> None:
        self.peak = 0
        self._last = 0
        self._stalls = 0

    def is_cut(self, input_tokens: int) -> bool:
        """Whether the server seems to be cutting the conversation. Takes each turn's input tokens, in order."""
        if input_tokens > self.peak:
            self.peak, self._stalls = input_tokens, 0
        elif max(_SMALLEST_CONTEXT, self.peak // 2) <= input_tokens <= self._last:
            self._stalls += 1
        self._last = input_tokens
        return self._stalls >= _MOST_STALLS


def _is_a_contexts_size(input_tokens: int) -> bool:
    """Whether a count is a power of two or one less, as it is where a server has cut the input to fit."""
    return input_tokens + 1 >= _SMALLEST_CONTEXT and 1 in (input_tokens.bit_count(), (input_tokens + 1).bit_count())
