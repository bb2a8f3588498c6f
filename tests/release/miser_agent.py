"""A Harbor agent that runs miser.py. Harbor's own Python imports it."""

from pathlib import Path

from scripted_agent import ScriptedAgent


class Miser(ScriptedAgent):
    async def run(self, instruction, environment, context):
        await environment.upload_file(Path(__file__).with_name("miser.py"), "/tmp/miser.py")
        finished = await environment.exec("python3 /tmp/miser.py")
        (self.logs_dir / "found.json").write_text(finished.stdout or finished.stderr)
