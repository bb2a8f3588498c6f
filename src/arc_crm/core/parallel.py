"""Calling a function for many items, in this process, on local cores or on a Ray cluster, with the same results."""

import itertools
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TextIO, TypeVar, cast

from arc_crm.core.errors import ArcCrmError, EpisodeError, InputError
from arc_crm.core.redaction import RedactedStream, remember, remember_environment, remembered

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Tell = Callable[[Any], bool]
"""Sends the supervisor a message, and gives its answer."""

_FEWEST_ITEMS_A_WORKER = 8
"""A worker takes a moment to start, so by default a small batch stays in this process."""
_ITEMS_QUEUED_A_WORKER = 4
_SECONDS_FOR_LAST_WORDS = 2
"""When a batch stops early, the work under way gets this long to tell the supervisor what it still has to."""
_on_a_thread_now: set[Future[Any]] = set()


class Supervisor(Protocol):
    """A listener to a batch's work while it runs, in the process that started it."""

    def hear(self, message: Any) -> bool:
        """Takes a message, or None from work that only asks. Gives whether work may start or go on."""

    def stop(self) -> None:
        """Makes every later answer a no."""


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_any_thread_at_work() -> bool:
    """Whether an item is still being worked on in a thread. A batch that stops early leaves such threads behind."""
    return any(not future.done() for future in _on_a_thread_now.copy())


@dataclass(frozen=True)
class Compute:
    """Where a batch runs: on threads if `threads` is set, else on Ray if `ray` is, else on local cores."""

    workers: int | None = None
    """None for every core."""
    ray: str | None = None
    """The address of a Ray cluster."""
    threads: int | None = None
    """In place of workers, for work that mostly waits."""

    def each(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """Gives each item's outcome exactly once, as it is known. The function and the items must pickle."""
        return self.supervised(partial(_without_telling, function), items, None)

    def supervised(
        self, function: Callable[[Item, Tell], Outcome], items: Sequence[Item], supervisor: Supervisor | None
    ) -> Iterator[Outcome]:
        """Like `each`, but the function is also handed a way to tell the supervisor something."""
        batch = _Batch(function, items, supervisor)
        if self.threads:
            return batch.on_threads(self.threads)
        if self.ray:
            return batch.on_ray(self.ray)
        workers = min(self.workers or min(local_cores(), len(items) // _FEWEST_ITEMS_A_WORKER), len(items))
        return batch.on_processes(workers) if workers > 1 else batch.here()


def _without_telling(function: Callable[[Item], Outcome], item: Item, _: Tell) -> Outcome:
    return function(item)


def _unheard(message: object) -> bool:
    return True


class _Batch(Generic[Item, Outcome]):
    """A function and the items to call it with. There is a method for each place in which it can run."""

    def __init__(
        self, function: Callable[[Item, Tell], Outcome], items: Sequence[Item], supervisor: Supervisor | None
    ) -> None:
        self._function, self._supervisor = function, supervisor
        self._tell: Tell = supervisor.hear if supervisor else _unheard
        self._waiting = itertools.takewhile(lambda _: self._tell(None), items)

    def here(self) -> Iterator[Outcome]:
        return (self._function(item, self._tell) for item in self._waiting)

    def on_threads(self, threads: int) -> Iterator[Outcome]:
        return self._outcomes(lambda item: _in_a_daemon_thread(partial(self._function, item, self._tell)), threads)

    def on_processes(self, workers: int) -> Iterator[Outcome]:
        context = multiprocessing.get_context("spawn")
        stop_signal, keep_going = context.Pipe(duplex=False)
        tell = self._tell_through(context.SimpleQueue)
        pool = ProcessPoolExecutor(workers, context, _Worker.start, (stop_signal, tell, remembered()))
        width = _ITEMS_QUEUED_A_WORKER * workers
        try:
            yield from self._outcomes(lambda item: pool.submit(_Worker.do, self._function, item), width)
        except BrokenProcessPool as error:
            raise EpisodeError(
                "A worker process died. Run the command again, with fewer --workers if memory is short."
            ) from error
        finally:
            # Nobody is left to take the outcome of work that still runs, and it might run for an hour.
            keep_going.close()
            pool.shutdown(cancel_futures=True)
            stop_signal.close()

    def on_ray(self, address: str) -> Iterator[Outcome]:
        # Ray announces a lost node on standard output, as late as at its shutdown, and that may be promised to JSON.
        with redirect_stdout(sys.stderr), _ray_cluster(address) as ray:
            function, tell = self._function, self._tell_through(_ray_queue)
            # An item whose node is lost is done again elsewhere, and only one of its outcomes is ever handed back.
            remote = ray.remote(max_retries=5)(lambda item: _do_on_a_node(function, item, tell))
            width = _ITEMS_QUEUED_A_WORKER * int(ray.cluster_resources().get("CPU", 1))
            yield from self._outcomes(lambda item: remote.remote(item).future(), width)

    def _outcomes(self, submit: Callable[[Item], Future[Outcome]], width: int) -> Iterator[Outcome]:
        """Submits the items, with at most `width` unfinished at a time, and yields each outcome as it is known.

        Only a few are handed out ahead, so that memory doesn't grow with the batch and stopping is quick.
        """
        running: set[Future[Outcome]] = set()
        try:
            while running := running | set(map(submit, itertools.islice(self._waiting, width - len(running)))):
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                # A failure comes last, so that it costs no work that was finished with it.
                for future in sorted(finished, key=lambda future: future.exception() is not None):
                    yield future.result()
        except (Exception, KeyboardInterrupt) as error:
            if self._supervisor:
                self._supervisor.stop()
                finished, _ = wait(running, _SECONDS_FOR_LAST_WORDS)
                # Ctrl-C reaches the work's own child processes too, so what ends after it may have been spoiled.
                if isinstance(error, Exception):
                    yield from (future.result() for future in finished if not future.exception())
            raise

    def _tell_through(self, make_queue: Callable[[], Any]) -> Tell:
        """A `Tell` for other processes. A thread of this one answers them, for as long as the queues last."""
        if not self._supervisor:
            return _unheard
        # The thread outlives the batch, so it must not hold the batch's items.
        tell, messages, answers = self._tell, make_queue(), make_queue()

        def answer() -> None:
            with suppress(Exception):
                while True:
                    answers.put(tell(messages.get()))

        threading.Thread(target=answer, daemon=True).start()
        return partial(_ask, messages, answers)


def _ask(messages: Any, answers: Any, message: object) -> bool:
    """Tells a supervisor in another process. Its answers are alike for all, so one queue of them serves every asker."""
    messages.put(message)
    return bool(answers.get())


def _in_a_daemon_thread(function: Callable[[], Outcome]) -> Future[Outcome]:
    """Starts a call. Python would wait for a ThreadPoolExecutor's threads, and so a slow reply would hold up Ctrl-C."""
    future: Future[Outcome] = Future()
    _on_a_thread_now.add(future)
    future.add_done_callback(_on_a_thread_now.discard)

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


class _Worker:
    """A worker process's own side of a batch. The state is the class's, since queues pass only as a process starts."""

    _tell: ClassVar[Tell]
    _between_items = threading.Lock()
    """Held save during an item. If the worker stopped while sending an outcome, the parent would wait for the rest."""

    @classmethod
    def start(cls, stop_signal: "Connection", tell: Tell, secrets: list[str]) -> None:
        """Sets the process up to leave Ctrl-C to its parent, and to exit when that dies or closes `stop_signal`."""
        cls._tell = tell
        remember(secrets)
        remember_environment()
        sys.stdout = sys.stderr = cast(TextIO, RedactedStream(sys.stderr))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        cls._between_items.acquire()

        def follow_parent() -> None:
            if parent := multiprocessing.parent_process():
                parent.join()
                os._exit(1)

        def stop_when_told() -> None:
            stop_signal.poll(None)
            with cls._between_items:
                os._exit(1)

        for watch in (follow_parent, stop_when_told):
            threading.Thread(target=watch, daemon=True).start()

    @classmethod
    def do(cls, function: Callable[[Item, Tell], Outcome], item: Item) -> Outcome:
        cls._between_items.release()
        try:
            return function(item, cls._tell)
        finally:
            cls._between_items.acquire()


@contextmanager
def _ray_cluster(address: str) -> Iterator[Any]:
    """Joins a cluster for the length of the block, and gives Ray's module. Its errors are raised as ours."""
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs the extra: pip install 'arc-crm[ray]'.") from error
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Can't join the Ray cluster at {address}: {error}") from error
    try:
        yield ray
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        raise cause if isinstance(cause, ArcCrmError) else EpisodeError(f"Ray failed: {cause}") from None
    finally:
        ray.shutdown()


def _ray_queue() -> Any:
    """A queue on this process's own node, without which the batch is lost anyway."""
    import ray
    from ray.util.queue import Queue
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    return Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})


def _do_on_a_node(function: Callable[[Item, Tell], Outcome], item: Item, tell: Tell) -> Outcome:
    remember_environment()
    return function(item, tell)
