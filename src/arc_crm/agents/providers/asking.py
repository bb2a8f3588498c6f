"""Getting a model's next turn: the retries, and what each ruling of `faults` leads to."""

import time
from dataclasses import dataclass, replace

from arc_crm.agents.meter import Meter
from arc_crm.agents.providers import faults
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.faults import Ruling
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.providers.replies import Client, Reply, RequestFailed
from arc_crm.agents.transcript import Incident
from arc_crm.agents.usage import Usage
from arc_crm.canonical import Record, excerpt
from arc_crm.errors import EpisodeError, InputError

_MOST_SHOWN_CHARACTERS = 400


@dataclass(frozen=True)
class Turn:
    """What the model did, or failed to do, with one of its turns."""

    message: Record | None
    """The assistant's message. None if the server gave only an error."""
    ruling: Ruling | None
    seconds: float
    """The time of the request that counted, without those that failed or the waits between them."""


def open_client(endpoint: Endpoint) -> Client:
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
        self._watch = faults.TruncationWatch()
        self._turns = 0

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: list[Record], tools: list[Record]) -> Turn:
        """Asks the model for its next turn, and retries where a failure may be temporary.

        Raises InputError for a fault of the settings, and EpisodeError for one of the infrastructure.
        """
        self._turns += 1
        failures = 0
        while True:
            self._meter.require_money()
            started = time.monotonic()
            try:
                reply = self._client.send(messages, tools)
                if (ruling := faults.judge_reply(reply)) == "retry":
                    raise RequestFailed(f"a reply that broke off: {reply.finish}")
            except RequestFailed as failure:
                seconds = time.monotonic() - started
                ruling = faults.judge_failure(failure, is_opening=self._turns == 1)
                said = self._note(
                    ruling, f"HTTP {failure.status}: {failure.words}" if failure.status else failure.words
                )
                if ruling == "retry":
                    self._wait(failure, failures, seconds, said)
                    failures += 1
                    continue
                self._raise_unless_the_models(ruling, said)
                if ruling == "malformed":
                    self._transcript.usage.append(Usage())
                return Turn(None, ruling, seconds)
            seconds = time.monotonic() - started
            self._count(reply)
            if ruling:
                self._note(ruling, f"finish reason: {reply.finish}")
            return Turn(reply.message, ruling, seconds)

    def _note(self, ruling: Ruling, words: str) -> str:
        """Keeps the server's words, and gives as much of them as suits a message."""
        words = self._endpoint.fit_to_keep(words)
        self._transcript.incidents.append(Incident(self._turns, ruling, words))
        return words[:_MOST_SHOWN_CHARACTERS]

    def _wait(self, failure: RequestFailed, failures_before: int, seconds_lost: float, said: str) -> None:
        """Sleeps before a retry. Raises EpisodeError if the retries or the patience have run out."""
        wait = faults.seconds_to_wait(failure, failures_before)
        self._patience -= seconds_lost + wait
        if failures_before == self._endpoint.retries or self._patience < 0:
            raise EpisodeError(f"{self._endpoint.route} failed {failures_before + 1} times, last with {said}") from None
        time.sleep(wait)

    def _raise_unless_the_models(self, ruling: Ruling, said: str) -> None:
        """Raises if the ruling blames the infrastructure or the settings, and returns if it blames the model."""
        endpoint = self._endpoint
        if ruling == "error":
            raise EpisodeError(f"{endpoint.route} refuses the request. {said}") from None
        if ruling == "settings":
            asked = f"the request for the model {excerpt(endpoint.model)} with --api {endpoint.api}"
            raise InputError(f"{endpoint.route} refuses {asked}, and would refuse every other. {said}") from None

    def _count(self, reply: Reply) -> None:
        """Records a reply's usage, cost and served model. Raises InputError if the server cuts the conversation."""
        usage, transcript = reply.usage, self._transcript
        # A server that reports no tokens has an unknown cost, not none.
        if self._price and usage.input_tokens:
            usage = replace(usage, cost=self._price.cost(usage, reply.cache_write_tokens))
        self._meter.count(usage)
        if (served := self._endpoint.fit_to_keep(reply.served_model)) not in ("", *transcript.served_models):
            transcript.served_models.append(served)
        if self._watch.is_cut(usage.input_tokens):
            raise InputError(
                f"{self._endpoint.address} silently cuts the conversation: it has grown for several turns, and the "
                f"input tokens (prompt_tokens) stay at {self._watch.peak:,} or under. Give the server a longer "
                "context. For Ollama, set OLLAMA_CONTEXT_LENGTH=65536."
            )
