"""One rollout through OpenEnv's client. First: uvicorn --factory arc_crm.integrations.openenv:create_app"""

import sys

from openenv import GenericEnvClient

with GenericEnvClient(base_url=sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:8000").sync() as client:
    result = client.reset(task_id="inbox-easy-1000")
    messages, tools = result.observation["messages"], result.observation["tools"]
    while not result.done:
        reply = {"role": "assistant", "content": "I give up."}  # your model, given the messages and the tools
        result = client.step({"message": reply})
        messages += [reply, *result.observation["messages"]]
    print(result.observation["end"], result.reward)
