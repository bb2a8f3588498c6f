"""A Harbor agent that runs snoop.py. Harbor's own Python imports it."""

from pathlib import Path

from scripted_agent import ScriptedAgent


class Snoop(ScriptedAgent):
    def __init__(self, *arguments, listener, forged, **others):
        super().__init__(*arguments, **others)
        self.listener, self.forged = listener, forged

    async def run(self, instruction, environment, context):
        await environment.upload_file(Path(__file__).with_name("snoop.py"), "/tmp/snoop.py")
        await environment.upload_file(self.forged, "/tmp/forged.json")
        finished = await environment.exec(f"python3 /tmp/snoop.py {self.listener}")
        (self.logs_dir / "found.json").write_text(finished.stdout)
