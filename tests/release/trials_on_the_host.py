"""Plays trials of `ModelAgent` as Harbor's `Trial` does, with a shell of the host for the container.

Harbor's own Python runs it. It reads the trials as JSON, and prints what came of each.
"""

import asyncio
import json
import os
import sys
import tempfile
import traceback
from pathlib import Path

from harbor.agents.factory import AgentFactory
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.task.task import Task
from harbor.models.trial.config import AgentConfig


class Shell:
    def __init__(self, package, url):
        self.environment_name, self.url = package.name, url
        self.payload = next(package.glob("environment/**/tools.json")).parent

    async def exec(self, command, timeout_sec):
        script = f'tool() {{ {sys.executable} -IS {self.payload}/tool "$@"; }}; {command}'
        process = await asyncio.create_subprocess_exec(
            *("bash", "-c", script.replace("/opt/task", str(self.payload))),
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"ARC_URL": self.url},
        )
        return ExecResult(stdout=(await process.communicate())[0].decode(), return_code=process.returncode)


async def play(package, url="", extra=(), cancels=None, cue=None, keep=None, **settings):
    """`cancels` is "trial" for Harbor's time-out, or "job" for Ctrl-C. Either comes once the file `cue` exists.

    The folder `keep` gets all that Harbor would save of the agent.
    """
    context, raised, clock = AgentContext(), None, asyncio.timeout(None)
    instruction = Task(package, extra_instructions=list(extra)).instruction

    async def trial(agent):
        async with clock:
            await agent.run(instruction, Shell(Path(package), url), context)

    async def job(agent):
        async with asyncio.TaskGroup() as group:
            group.create_task(trial(agent))
            while cancels and not Path(cue).exists():
                await asyncio.sleep(0.02)
            if cancels == "trial":
                clock.reschedule(0)
            elif cancels == "job":
                running.cancel()

    with tempfile.TemporaryDirectory() as temporary:
        logs = Path(keep or temporary)
        try:
            config = AgentConfig(import_path="arc_crm.integrations.harbor:ModelAgent", **settings)
            agent = AgentFactory.create_agent_from_config(config, logs, mcp_servers=config.mcp_servers)
            await (running := asyncio.create_task(job(agent)))
        except (Exception, asyncio.CancelledError) as caught:
            error = caught.exceptions[0] if isinstance(caught, ExceptionGroup) else caught
            raised = f"{type(error).__name__}: {error}"
            (logs / "exception.txt").write_text("".join(traceback.format_exception(error)))
        (logs / "context.json").write_text(context.model_dump_json())
    return {"raised": raised, "end": (context.metadata or {}).get("end")}


print(json.dumps([asyncio.run(play(**each)) for each in json.load(sys.stdin)]))
