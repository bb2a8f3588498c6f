"""What a report can be made from, beside a run's folder: served episodes, and a Harbor job."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from arc_crm.agents.limits import Limits
from arc_crm.agents.transcript import Transcript, from_atif, messages_of, redacted
from arc_crm.catalog.suites import described_by_id
from arc_crm.core.errors import ArcCrmError, InputError, NewerFormatError
from arc_crm.core.folders import contents
from arc_crm.core.redaction import redact
from arc_crm.core.stored import read_bytes
from arc_crm.hosting.folder import KEY_FILE, WORLD_FILE, open_episode
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.tasks.metric import Grader, load_grader
from arc_crm.tasks.verdict import GRADER_VERSION, VERDICT, Verdict
from arc_crm.world.snapshot import Snapshot

_GRADED_IN_SPITE_OF = {"AgentTimeoutError": "time", "NonZeroAgentExitCodeError": "crashed"}
"""Those of Harbor's exceptions that are the agent's own doing, each with the end that it stands for."""


@dataclass(frozen=True)
class Found:
    """One episode that no run has recorded, as a run would have."""

    result: EpisodeResult
    snapshot: Snapshot = field(default_factory=lambda: Snapshot("", (), ()))
    transcript: Transcript = field(default_factory=Transcript)
    grader: Grader | None = None


class Gathered:
    """Such episodes in the shape of a run's folder. Those of one task are its attempts."""

    damaged: Mapping[tuple[str, int], str] = {}
    """An episode that can't be read is among the results, as an error."""

    def __init__(self, path: Path, episodes: list[Found], agent: str, is_isolated: bool) -> None:
        self.path, self.planned, self._episodes = path, Counter[str](), dict[tuple[str, int], Found]()
        for found in sorted(episodes, key=lambda found: found.result.task_id):
            task_id = found.result.task_id
            self.planned[task_id] += 1
            numbered = replace(found.result, attempt=self.planned[task_id])
            self._episodes[task_id, numbered.attempt] = replace(found, result=numbered)
        graders = sorted({found.result.verdict.grader_version for found in episodes if found.result.verdict})
        self.settings = Settings(
            agent=agent,
            surface="any",
            attempts=max(self.planned.values()),
            tasks=tuple(self.planned),
            tasks_version="",
            grader_version="+".join(graders) or GRADER_VERSION,
            limits=Limits.given(),
            isolated=is_isolated,
        )

    def results(self) -> list[EpisodeResult]:
        return [found.result for found in self._episodes.values()]

    def snapshot(self, result: EpisodeResult) -> Snapshot:
        return self._episodes[result.task_id, result.attempt].snapshot

    def transcript(self, result: EpisodeResult) -> Transcript:
        return self._episodes[result.task_id, result.attempt].transcript

    def grader(self, result: EpisodeResult) -> Grader | None:
        return self._episodes[result.task_id, result.attempt].grader


def _result(task_id: str, place: Path, snapshot: Snapshot, verdict: Verdict | None, **more: Any) -> EpisodeResult:
    workflow, tier, twists, cluster = described_by_id(task_id)
    more |= {"cluster": cluster, "verdict": verdict, "play_id": place.name}
    return EpisodeResult(task_id, snapshot.scenario_sha256, workflow, tier, twists, 1, len(snapshot.trace), **more)


def _lost(task_id: str, place: Path, why: object) -> Found:
    return Found(_result(task_id, place, Snapshot("", (), ()), None, error=redact(str(why))))


def _is_an_episode(path: Path) -> bool:
    return (path / WORLD_FILE).is_file() or (path / KEY_FILE).is_file()


def served_episodes(path: Path) -> Gathered | None:
    """The episode in this folder, or those in a server's folder, as they stand. None if it is neither."""
    places = [path] if _is_an_episode(path) else [path / name for name in contents(path) if _is_an_episode(path / name)]
    return Gathered(path, list(map(_served, places)), "served", is_isolated=False) if places else None


def _served(place: Path) -> Found:
    task_id = place.name
    try:
        task_id = load_grader(place / KEY_FILE).key.task_id
        with open_episode(place, read_only=True) as episode:
            snapshot, first_brief = episode.world.snapshot(), episode.world.brief.text
            end = "answered" if episode.answered else "calls" if episode.done else "stopped"
            result = _result(task_id, place, snapshot, episode.grader.grade(snapshot), end=end)
            return Found(result, snapshot, Transcript(messages_of(first_brief, snapshot)), episode.grader)
    except NewerFormatError:
        raise
    except ArcCrmError as error:
        return _lost(task_id, place, error)


def harbor_job(path: Path) -> Gathered | None:
    """The trials of the Harbor job in this folder, with the verdicts that their verifiers gave. None if it is none."""
    if not (path / "config.json").is_file():
        return None
    places = [path / name for name in contents(path) if (path / name / "config.json").is_file()] or [path]
    agents, trials = set[str](), list[Found]()
    for place in places:
        # Harbor names a trial's folder after its task, cut short, until its result says more.
        task_id = place.name.partition("__")[0]
        try:
            task_id = Path(_json(place / "config.json")["task"].get("path") or task_id).name
            record = _json(place / "result.json")
            task_id, agent = record["task_name"].rpartition("/")[2], record["agent_info"]
            agents.add((agent.get("model_info") or agent)["name"])
            trials.append(_trial(task_id, place, record))
        except NewerFormatError:
            raise
        except ArcCrmError as error:
            trials.append(_lost(task_id, place, error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            trials.append(_lost(task_id, place, f"{place} is not as Harbor writes a trial ({error!r})."))
    if not agents:
        raise InputError(f"{path} has a config.json, and no trial that Harbor has finished.")
    trials += _never_begun(path, len(trials))
    return Gathered(path, trials, ", ".join(sorted(agents)), is_isolated=True)


def _never_begun(job: Path, begun: int) -> Iterator[Found]:
    """Yields an error for each trial that an interrupted job didn't reach. Harbor doesn't say of which task."""
    planned = _json(job / "result.json").get("n_total_trials", 0) if (job / "result.json").is_file() else 0
    for _ in range(planned - begun):
        yield _lost("unplayed", job, "Harbor never began this trial.")


def _trial(task_id: str, place: Path, record: Any) -> Found:
    exception, used = record.get("exception_info") or {}, record.get("agent_result") or {}
    if exception and exception["exception_type"] not in _GRADED_IN_SPITE_OF:
        raise InputError(f"{exception['exception_type']}: {exception.get('exception_message')}")
    verdict, file = VERDICT.load(place / "verifier/verdict.json"), place / "artifacts/snapshot/snapshot.json"
    snapshot = Snapshot.load(file, file)
    if (verdict.state_sha256, verdict.trace_sha256) != (snapshot.state_sha256, snapshot.trace_sha256):
        raise InputError(f"The verdict in {place} isn't that of its snapshot.")
    is_answered = any(entry.is_an_answer and not entry.begins_a_shift for entry in snapshot.trace)
    end = (used.get("metadata") or {}).get("end") or _GRADED_IN_SPITE_OF.get(exception.get("exception_type", ""))
    clock = record.get("agent_execution") or {}
    began, ended = (clock.get(name) and datetime.fromisoformat(clock[name]) for name in ("started_at", "finished_at"))
    result = _result(
        verdict.task_id,
        place,
        snapshot,
        verdict,
        end="answered" if is_answered else end or "stopped",
        input_tokens=used.get("n_input_tokens") or 0,
        cached_tokens=used.get("n_cache_tokens") or 0,
        output_tokens=used.get("n_output_tokens") or 0,
        cost=used.get("cost_usd"),
        seconds=(ended - began).total_seconds() if began and ended else None,
    )
    trajectory = place / "agent/trajectory.json"
    messages = from_atif(_json(trajectory)) if trajectory.is_file() else messages_of("", snapshot)
    return Found(result, snapshot, redacted(Transcript(messages)))


def _json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except ValueError as error:
        raise InputError(f"{path} is not JSON.") from error
