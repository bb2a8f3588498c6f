"""Commands that freeze a suite for Harbor, and check the freeze."""

from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Chosen, Json, Workers, one_of
from arc_crm.cli.output import print_json, progress, say

Freeze = Annotated[Path, typer.Argument(metavar="DIR", help="The freeze's folder.")]


def _done(as_json: bool, sentence: str, **facts: object) -> None:
    """Reports a success: the facts as JSON, or else the sentence."""
    if as_json:
        print_json({"ok": True, **facts})
    else:
        say(sentence)


def build(
    folder: Freeze,
    chosen: Chosen,
    compute: Workers,
    base_image: Annotated[
        str, typer.Option(help="A Debian-like image with Python 3.11 or later; a digest, if you have one.")
    ] = "python:3.11-slim",
    wheelhouse: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Ship wheels from here, so that images build with no network.")
    ] = None,
    agent_network: Annotated[str, typer.Option(help="none, or public for an agent that calls its provider.")] = "none",
    as_json: Json = False,
) -> None:
    """Qualify tasks, and freeze them as Harbor packages in a new folder."""
    from arc_crm.catalog.qualifying import qualify_each
    from arc_crm.release.freeze import freeze
    from arc_crm.release.packages import Packer
    from arc_crm.release.trees import require_unused
    from arc_crm.tasks.qualification import summarize

    require_unused(folder)
    network = one_of("--agent-network", agent_network, ("none", "public"))
    packer = Packer(base_image.strip(), wheelhouse, public_network=network == "public")
    found = progress(qualify_each(chosen.catalog, chosen.task_ids, compute), len(chosen.task_ids), "tasks qualified")
    freeze(folder, chosen.catalog, summarize(found, chosen.task_ids), packer)
    _done(as_json, f"Froze {len(chosen.task_ids)} tasks in {folder}.", tasks=chosen.task_ids)


def verify(folder: Freeze, as_json: Json = False) -> None:
    """Check every byte of a freeze, and the text of every evidence file."""
    from arc_crm.release.verify import verify

    release = verify(folder)
    # The record lists every file but itself.
    tasks, files = len(release.tasks), len(release.files) + 1
    _done(as_json, f"Verified {tasks} tasks and {files:,} files.", tasks=tasks, files=files)


def admit(
    folder: Freeze,
    job: Annotated[Path, typer.Argument(metavar="JOB_DIR", help="A Harbor job in which the oracle ran the freeze.")],
    receipt: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: beside the freeze.")] = None,
    as_json: Json = False,
) -> None:
    """Regrade a Harbor job, and write a receipt if it matches the freeze."""
    from arc_crm.release.admit import admit

    path, written = admit(folder, job, receipt)
    trials = len(written.trials)
    _done(as_json, f"Admitted {trials} trials. The receipt is {path}.", trials=trials, receipt=str(path))


def dataset(
    folder: Freeze,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: beside the freeze, as DIR-dataset.")] = None,
    as_json: Json = False,
) -> None:
    """Lay a freeze out as a Hugging Face dataset folder."""
    from arc_crm.release.dataset import lay_out

    out = out or Path(f"{folder.resolve()}-dataset")
    lay_out(folder, out)
    _done(as_json, f"Laid out {out}. Nothing was published.", dataset=str(out))
