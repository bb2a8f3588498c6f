"""A Harbor agent that posts a file's calls to the world, and keeps their statuses. Harbor's own Python imports it."""

from scripted_agent import ScriptedAgent

PROGRAM = """
import http.client, json
world = http.client.HTTPConnection("world", 8765)
for tool, arguments, times in json.load(open("/tmp/calls.json")):
    for _ in range(times):
        world.request("POST", "/api/v1/tools/" + tool, json.dumps(arguments).encode())
        reply = world.getresponse()
        reply.read()
        print(reply.status)
"""


class Glutton(ScriptedAgent):
    def __init__(self, *arguments, calls, **others):
        super().__init__(*arguments, **others)
        self.calls = calls

    async def run(self, instruction, environment, context):
        await environment.upload_file(self.calls, "/tmp/calls.json")
        finished = await environment.exec(f"python3 -c '{PROGRAM}'")
        (self.logs_dir / "statuses.txt").write_text(finished.stdout)
