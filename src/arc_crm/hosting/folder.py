"""An episode in a folder: the world's database and, in a file that the world never opens, the key."""

from pathlib import Path
from weakref import WeakValueDictionary

from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError
from arc_crm.core.folders import clear_partials, contents, holding
from arc_crm.core.stored import PARTIAL, publish, read_bytes, unfinished_in
from arc_crm.families import domain_named
from arc_crm.hosting.episode import Episode
from arc_crm.tasks.metric import Grader, is_key, load_grader
from arc_crm.tasks.task import Task
from arc_crm.world.durable import dump_world, is_world, open_world
from arc_crm.world.file_store import SPOILED_SUFFIX

WORLD_FILE = "world.sqlite"
KEY_FILE = "key.json"
FILES = (KEY_FILE, *(WORLD_FILE + suffix for suffix in ("-wal", "-shm", SPOILED_SUFFIX, "")))
"""All that an episode's folder may have, in the order in which to delete them.

If that is cut short, what is left can't be graded, and still shows whose it is.
"""

_graders: WeakValueDictionary[str, Grader] = WeakValueDictionary()
"""By the hash of their file, so that the open episodes of a task share one."""


def episode_files(episode: Episode) -> dict[str, bytes]:
    """The files of the episode's folder, by name, in the order in which to write them."""
    return {KEY_FILE: episode.grader.dumps().encode(), WORLD_FILE: dump_world(episode.world)}


def holds_episode(folder: Path) -> bool:
    """Whether a closed episode's folder has its world or its key, going by their content."""
    # The world is asked first, since only its header need be read.
    return _has_world(folder) or _has_key(folder)


def _has_world(folder: Path) -> bool:
    return (folder / WORLD_FILE).is_file() and is_world(folder / WORLD_FILE)


def _has_key(folder: Path) -> bool:
    return (folder / KEY_FILE).is_file() and is_key(folder / KEY_FILE)


def own_files(folder: Path) -> list[str]:
    """Those of `FILES` that a closed episode's folder has, and that show by their content that we wrote them."""
    has_key, has_world = _has_key(folder), _has_world(folder)
    return [name for name in FILES if (folder / name).is_file() and (has_key if name == KEY_FILE else has_world)]


def save_episode(episode: Episode, folder: Path) -> None:
    # The staging folder outlives the first rename, and so marks a key without a world as unfinished, not damaged.
    with unfinished_in(folder) as staging:
        for name, content in episode_files(episode).items():
            (staging / name).write_bytes(content)
            publish(staging / name, folder / name)


def open_episode(folder: Path, *, read_only: bool = False, task_id: str | None = None) -> Episode:
    """Opens a saved episode, once its files are checked. With `task_id`, it must be an episode of that task."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    missing = [name for name in (WORLD_FILE, KEY_FILE) if not (folder / name).is_file()]
    if len(missing) == 2:
        raise InputError(f"{folder} is not an episode's folder: it has no {WORLD_FILE}.")
    if missing:
        raise InputError(f"The episode in {folder} is damaged: its {missing[0]} is missing.")
    origin = sha256(read_bytes(folder / KEY_FILE))
    grader = _graders.get(origin) or _graders.setdefault(origin, load_grader(folder / KEY_FILE))
    key = grader.key
    if task_id not in (None, key.task_id):
        raise InputError(f"{folder} holds an episode of {key.task_id}, not of {task_id}. Choose another folder.")
    world = open_world(domain_named, folder / WORLD_FILE, read_only=read_only)
    if world.blueprint.scenario.sha256 != key.scenario_sha256:
        world.close()
        raise InputError(f"The episode in {folder} is damaged: its {KEY_FILE} belongs to another world.")
    return Episode.around(world, grader)


def resume_or_start(task: Task, folder: Path) -> Episode:
    """Opens the task's episode in this folder, and first starts one there if the folder is empty or new.

    Never resets or overwrites. Several processes may call it at once, and share the episode.
    """
    with holding(folder):
        names = contents(folder)
        # The key is asked first here: reading a world that this process has open would drop its locks.
        has_key = _has_key(folder)
        is_half_saved = has_key and names == [KEY_FILE] and any(folder.glob(f"{PARTIAL}*"))
        if not names or is_half_saved:
            with Episode(task) as fresh:
                save_episode(fresh, folder)
        elif not (has_key or _has_world(folder)):
            raise InputError(f"{folder} holds something else ({names[0]}). Choose an empty or new folder.")
        episode = open_episode(folder, task_id=task.id)
        clear_partials(folder)
        return episode
