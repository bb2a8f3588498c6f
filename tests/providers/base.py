"""What the doubles share: the server, the script, the reference solution's turns and their tokens."""

import base64
import hmac
import json
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.providers.checks import Refusal, require
from tests.scripted import solving
from tests.support import CORE, task

EVENTS = (
    "output_limit",
    "filtered",
    "context",
    "overloaded",
    "rate_limit",
    "bad_key",
    "no_credit",
    "no_model",
    "text",
    "server_error_in_200",
    "malformed_call",
)
OUTPUT_TOKENS, REASONING_TOKENS = 100, 60


@dataclass
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass
class Turn:
    """A reply, before it takes a provider's shape. Its label is "step3" in normal play, and "aside3" for an event."""

    number: int
    label: str
    event: str | None
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)

    @property
    def reasoning(self):
        return reasoning_of(self.label)

    @property
    def input_tokens(self):
        return 5000 + 500 * (self.number - 1)

    @property
    def cached_tokens(self):
        return self.input_tokens - 500 if self.number > 1 else 0


def label_of(identifier):
    """The label of the turn that gave a call or an item this id, or "" for one from elsewhere."""
    found = re.fullmatch(r"[a-z]+_((?:step|aside)\d+)(?:_\d+)?", identifier or "")
    return found[1] if found else ""


def reasoning_of(label):
    return f"Thinking about step {label.removeprefix('step').removeprefix('aside')}."


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Provider(ThreadingHTTPServer):
    """A model API on loopback, which plays the reference solution of the core task that it is briefed with.

    `requests`, `headers` and `paths` have an entry for each request, and `refusals` one for each that was refused.
    Each item of `script` answers one request that passes the checks. It is one of `EVENTS`; `(status, body, headers)`;
    "blank_lines", which sends those until the client leaves; or a function, which is given the body of the next normal
    reply and gives one of those tuples. A body of bytes is sent as it is. Every path must end in `query`.

    A subclass gives `route` and `prefix`, and:
    `check(body, headers, path)`, which refuses a bad request;
    `read(body)`, giving the brief, the tools' names and the ids of the calls so far;
    `error(message, status)`, the answer to a refused request;
    `failures(body)`, the answers to the events that aren't replies;
    `reply(body, turn)`, the body of a reply.
    """

    daemon_threads = True
    request_queue_size = 64
    prefix = ""
    query = ""
    call_prefix = "call"
    broken_arguments = '{"request_id": "REQ'

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        self.script, self.requests, self.headers, self.paths, self.refusals = [], [], [], [], []
        self.lock = threading.Lock()
        self.faults = []
        self._secret = secrets.token_bytes(16)
        self._raw_replies = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        if self.faults:
            raise self.faults[0]

    def handle_error(self, request, client_address):
        """Clients are killed on purpose here."""

    def token(self, label, readable=""):
        """What only this server can make, for one turn and the reasoning that was shown with it."""
        return base64.b64encode(hmac.digest(self._secret, f"{label} {readable}".encode(), "sha256")).decode()

    def was_scripted(self, value):
        """Whether an id or a token came in a raw reply. The test made those, so they can't be verified."""
        return bool(value) and any(json.dumps(value) in reply for reply in self._raw_replies)

    def answer(self, path, headers, body):
        self.requests.append(body)
        self.headers.append(headers)
        self.paths.append(path)
        try:
            route = re.fullmatch(self.route + (f"[?&]{re.escape(self.query)}" if self.query else ""), path)
            require(route, f"Unknown request URL: POST {path}.", 404)
            self.check(body, headers, path)
            # Gemini has the model in the path.
            body = body | route.groupdict()
            event = self.script.pop(0) if self.script else None
            if event == "blank_lines":
                return 200, event, {}
            if callable(event):
                event = event(self.reply(body, self.turn(body, None)))
            if isinstance(event, tuple):
                self._raw_replies.append(json.dumps(event[1], default=repr))
                return event
            assert event is None or event in EVENTS, f"No such event: {event!r}"
            return self.failures(body).get(event) or (200, self.reply(body, self.turn(body, event)), {})
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return self.error(str(refusal), refusal.status)

    def turn(self, body, event):
        brief, tools, call_ids = self.read(body)
        number = 1 + len({label for label in map(label_of, call_ids) if label.startswith("step")})
        turn = Turn(number, f"{'aside' if event else 'step'}{number}", event)
        if event == "text":
            turn.text = "I have nothing to call."
        elif event == "malformed_call":
            turn.calls = [ToolCall(f"{self.call_prefix}_{turn.label}_{len(call_ids)}", tools[0], self.broken_arguments)]
        elif event is None:
            turn.text = f"Step {number}."
            for index, function in enumerate(reference_calls(brief, tools, number)):
                turn.calls.append(ToolCall(f"{self.call_prefix}_{turn.label}_{index}", **function))
        return turn

    def encode(self, body, status, reply):
        return "application/json", json.dumps(reply)


def reference_calls(brief, tools, number):
    """The calls of one step, through whichever tools are offered. There are none after the last step."""
    briefed = next((task(each) for each in CORE if task(each).brief == brief), None)
    require(briefed, "The first user message is not the brief of a core task.")
    require(tools, "The request offers no tools.")
    if number > len(briefed.solution):
        return []
    messages = [{}, {"content": brief}] + [{"content": "Next."}] * (number - 1)
    message = solving({"messages": messages, "tools": [{"function": {"name": tools[0]}}]})
    return [call["function"] for call in message["tool_calls"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            with self.server.lock:
                status, reply, headers = self.server.answer(self.path, self.headers, body)
            is_raw = isinstance(reply, bytes) or reply == "blank_lines"
            content_type, text = ("application/json", reply) if is_raw else self.server.encode(body, status, reply)
        except Exception as fault:
            # A client would retry past a fault of the double's own, so it is raised when the server closes.
            self.server.faults.append(fault)
            raise
        self.send_response(status)
        if reply == "blank_lines":
            self.end_headers()
            # It ends when a write fails.
            while True:
                self.wfile.write(b"\n")
                time.sleep(0.01)
        content = text if is_raw else text.encode()
        for name, value in {"Content-Type": content_type, "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
