"""A local OpenAI-compatible endpoint that plays the reference solution, and fails on cue."""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from arc_crm.agents.browser import form_values
from tests.support import CORE, calls, task


def says(*named_arguments, **fields):
    tool_calls = [
        {"id": f"c{index}", "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
        for index, (name, arguments) in enumerate(named_arguments)
    ]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls, **fields}


def completion(message, usage=None, **choice):
    """A 200 with this message. Unless told otherwise, it ends normally, and reports 100 tokens in and 10 out."""
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110} if usage is None else usage
    reply = {"id": "x", "object": "chat.completion", "created": 0, "model": "scripted-0613", "usage": usage}
    return 200, reply | {"choices": [{"index": 0, "finish_reason": "stop", "message": message} | choice]}, {}


def as_stream(reply):
    """The whole completion in one chunk."""
    (choice,) = reply["choices"]
    numbered = [call | {"index": index} for index, call in enumerate(choice["message"].get("tool_calls", ()))]
    delta = choice["message"] | ({"tool_calls": numbered} if numbered else {})
    choices = [{"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}]
    chunk = reply | {"object": "chat.completion.chunk", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def failure(status, message, **headers):
    return status, {"error": {"message": message}}, headers


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def solving(body):
    """The next turn of the reference solution, through whichever tools the request offers."""
    task_id = next(each for each in CORE if task(each).brief == body["messages"][1]["content"])
    tool, arguments = calls(task_id)[sum(message.get("content") == "Next." for message in body["messages"])]
    match body["tools"][0]["function"]["name"]:
        case "tool":
            turn = [("tool", {"command": shlex.join(["tool", tool, json.dumps(arguments)])})]
        case "open_page":
            form = {"path": f"/app/{tool.replace('.', '/')}"}
            turn = [("open_page", form), ("submit_form", {"fields": dict(form_values(arguments))})]
        case _:
            turn = [(tool.replace(".", "_"), arguments)]
    return says(*turn, content="Next.")


class ScriptedEndpoint(ThreadingHTTPServer):
    """Each item of `script` answers one request: a message, `(status, body, headers)` or "hang". Then `model` does."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.model, self.requests, self.keys = [], solving, [], set()
        self.served_as = None
        self.over = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.over.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose here."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.add(self.headers["Authorization"])
        answer = self.server.script.pop(0) if self.server.script else self.server.model(body)
        if answer == "hang":
            self.server.over.wait()
            return
        status, reply, headers = completion(answer) if isinstance(answer, dict) else answer
        if self.server.served_as and status == 200:
            reply = reply | {"model": self.server.served_as}
        content = json.dumps(reply).encode()
        if body.get("stream") and status == 200:
            content, headers = as_stream(reply), {"Content-Type": "text/event-stream"}
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
