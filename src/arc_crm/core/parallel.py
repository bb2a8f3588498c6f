"""Doing independent jobs in this process, on local cores or on a Ray cluster, with the same results."""

import itertools
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TextIO, TypeVar, cast

from arc_crm.core.errors import ArcCrmError, EpisodeError, InputError
from arc_crm.core.redaction import RedactedStream, remember, remember_environment, remembered

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
Tell = Callable[[Any], bool]

_FEWEST_JOBS_A_WORKER = 8
"""A worker takes a moment to start, so by default a small batch stays in this process."""
_JOBS_QUEUED_A_WORKER = 4
_SECONDS_FOR_LAST_WORDS = 2
"""When a batch stops early, its jobs get this long to tell their supervisor what they still have to."""
_tell_from_a_worker: Tell
_between_jobs = threading.Lock()
"""A worker holds it save during a job. If it stopped while sending an outcome, the parent would wait for the rest."""
_on_a_thread_now: set[Future[Any]] = set()


class Supervisor(Protocol):
    """What listens to a batch's jobs while they run, in the process that started them."""

    def hear(self, message: Any) -> bool:
        """Takes a job's message, or None from one that only asks. Gives whether jobs may start or go on."""

    def stop(self) -> None:
        """Makes every later answer a no."""


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_any_thread_at_work() -> bool:
    """Whether a job is still running on a thread. A batch that stops early leaves such jobs behind."""
    return any(not future.done() for future in _on_a_thread_now.copy())


@dataclass(frozen=True)
class Compute:
    """Where a batch of jobs runs: on threads if `threads` is set, else on Ray if `ray` is, else on local cores."""

    workers: int | None = None
    """None for every core."""
    ray: str | None = None
    """The address of a Ray cluster."""
    threads: int | None = None
    """In place of workers, for jobs that mostly wait."""

    def each(self, function: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Gives each job's outcome exactly once, as it is known. The function and the jobs must pickle."""
        return self.supervised(partial(_on_its_own, function), jobs, None)

    def supervised(
        self, function: Callable[[Job, Tell], Outcome], jobs: Sequence[Job], supervisor: Supervisor | None
    ) -> Iterator[Outcome]:
        """Like `each`, but a job is also handed a way to tell the supervisor something, and to hear its answer."""
        if self.threads:
            return _on_threads(self.threads, function, jobs, supervisor)
        if self.ray:
            return _on_ray(self.ray, function, jobs, supervisor)
        wanted = self.workers or min(local_cores(), len(jobs) // _FEWEST_JOBS_A_WORKER)
        if (workers := min(wanted, len(jobs))) > 1:
            return _on_processes(workers, function, jobs, supervisor)
        tell = supervisor.hear if supervisor else _unheard
        return (function(job, tell) for job in jobs if tell(None))


def _on_its_own(function: Callable[[Job], Outcome], job: Job, _: Tell) -> Outcome:
    return function(job)


def _unheard(message: object) -> bool:
    return True


@dataclass(frozen=True)
class _Line:
    """The way from workers to their supervisor: a queue of messages, and one of answers, which are alike for all."""

    messages: Any
    answers: Any

    def __call__(self, message: object) -> bool:
        self.messages.put(message)
        return bool(self.answers.get())

    def open(self, supervisor: Supervisor) -> Tell:
        """Has a thread of this process answer for the supervisor, for as long as the queues last."""

        def answer() -> None:
            with suppress(Exception):
                while True:
                    self.answers.put(supervisor.hear(self.messages.get()))

        threading.Thread(target=answer, daemon=True).start()
        return self


def _windowed(
    submit: Callable[[Job], Future[Outcome]], jobs: Iterable[Job], width: int, supervisor: Supervisor | None
) -> Iterator[Outcome]:
    """Submits the jobs, with at most `width` unfinished at a time, and yields each outcome as it is known.

    Only a few jobs are handed out ahead, so that memory doesn't grow with the batch and stopping is quick.
    """
    waiting = itertools.takewhile(lambda _: supervisor is None or supervisor.hear(None), jobs)
    running: set[Future[Outcome]] = set()
    try:
        while True:
            running = running | {submit(job) for job in itertools.islice(waiting, width - len(running))}
            if not running:
                return
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            # A failure comes last, so that it costs no work that was finished with it.
            yield from (future.result() for future in sorted(finished, key=lambda each: each.exception() is not None))
    except (Exception, KeyboardInterrupt) as error:
        if supervisor:
            supervisor.stop()
            finished, _ = wait(running, _SECONDS_FOR_LAST_WORDS)
            # Ctrl-C reaches a job's own child processes too, so what ends after it may have been spoiled.
            if isinstance(error, Exception):
                yield from (future.result() for future in finished if not future.exception())
        raise


def _on_threads(
    threads: int, function: Callable[[Job, Tell], Outcome], jobs: Iterable[Job], supervisor: Supervisor | None
) -> Iterator[Outcome]:
    """Runs each job on a thread of its own, with at most `threads` at a time.

    The threads are daemons, since a reply that never comes must not hold up Ctrl-C.
    """

    def submit(job: Job) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        _on_a_thread_now.add(future)
        future.add_done_callback(_on_a_thread_now.discard)

        def work() -> None:
            try:
                future.set_result(function(job, supervisor.hear if supervisor else _unheard))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future

    return _windowed(submit, jobs, threads, supervisor)


def _on_processes(
    workers: int, function: Callable[[Job, Tell], Outcome], jobs: Iterable[Job], supervisor: Supervisor | None
) -> Iterator[Outcome]:
    context = multiprocessing.get_context("spawn")
    stop_signal, keep_going = context.Pipe(duplex=False)
    tell = _Line(context.SimpleQueue(), context.SimpleQueue()).open(supervisor) if supervisor else _unheard
    pool = ProcessPoolExecutor(workers, context, _start_worker, (stop_signal, tell, remembered()))
    try:
        yield from _windowed(
            lambda job: pool.submit(_do_job, function, job), jobs, _JOBS_QUEUED_A_WORKER * workers, supervisor
        )
    except BrokenProcessPool as error:
        raise EpisodeError(
            "A worker process died. Run the command again, with fewer --workers if memory is short."
        ) from error
    finally:
        # Nobody is left to take the outcome of a job that still runs, and it might run for an hour.
        keep_going.close()
        pool.shutdown(cancel_futures=True)
        stop_signal.close()


def _start_worker(stop_signal: "Connection", tell: Tell, secrets: list[str]) -> None:
    """Sets a worker process up to ignore Ctrl-C, and to exit when its parent dies or tells it to.

    Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed.
    """
    # Its queues can be handed over only as a process starts.
    global _tell_from_a_worker
    _tell_from_a_worker = tell
    remember(secrets)
    remember_environment()
    sys.stdout = sys.stderr = cast(TextIO, RedactedStream(sys.stderr))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _between_jobs.acquire()

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    def stop_when_told() -> None:
        stop_signal.poll(None)
        with _between_jobs:
            os._exit(1)

    for watch in (follow_parent, stop_when_told):
        threading.Thread(target=watch, daemon=True).start()


def _do_job(function: Callable[[Job, Tell], Outcome], job: Job) -> Outcome:
    """Runs one job in a worker, which can be stopped meanwhile. See `_between_jobs`."""
    _between_jobs.release()
    try:
        return function(job, _tell_from_a_worker)
    finally:
        _between_jobs.acquire()


def _on_ray(
    address: str, function: Callable[[Job, Tell], Outcome], jobs: Iterable[Job], supervisor: Supervisor | None
) -> Iterator[Outcome]:
    # Ray announces a lost node on standard output, as late as at its shutdown, and that may be promised to JSON.
    with redirect_stdout(sys.stderr):
        yield from _on_cluster(address, function, jobs, supervisor)


def _on_cluster(
    address: str, function: Callable[[Job, Tell], Outcome], jobs: Iterable[Job], supervisor: Supervisor | None
) -> Iterator[Outcome]:
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs the extra: pip install 'arc-crm[ray]'.") from error
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Can't join the Ray cluster at {address}: {error}") from error
    try:
        tell = _Line(_ray_queue(), _ray_queue()).open(supervisor) if supervisor else _unheard
        # A job whose node is lost is run again elsewhere, and only one of its runs is ever handed back.
        remote: Any = ray.remote(max_retries=5)(lambda job: _do_job_on_a_node(function, job, tell))
        width = _JOBS_QUEUED_A_WORKER * int(ray.cluster_resources().get("CPU", 1))
        yield from _windowed(lambda job: remote.remote(job).future(), jobs, width, supervisor)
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


def _do_job_on_a_node(function: Callable[[Job, Tell], Outcome], job: Job, tell: Tell) -> Outcome:
    remember_environment()
    return function(job, tell)
