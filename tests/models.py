"""A scripted model on loopback, which speaks the streaming API of each agent host's vendor."""

import itertools
import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import eventually

HOST_PATIENCE = 120
TOKENS_IN, TOKENS_OUT = 1000, 30
"""What each request is said to have used."""
_ids = itertools.count(1)


@dataclass
class Shell:
    command: str
    background: bool = False


@dataclass
class Write:
    path: str


@dataclass
class Act:
    action: str
    fields: dict = field(default_factory=dict)


@dataclass
class Until:
    """End each turn at once, until the conversation has this text."""

    text: str


@dataclass
class Tool:
    name: str
    arguments: dict


def _claude(step):
    match step:
        case Shell(command, background):
            step = Tool("Bash", {"command": command, "run_in_background": background})
        case Write(path):
            step = Tool("Write", {"file_path": path, "content": "new\n"})
        case Act(action, fields):
            step = Tool("mcp__team__act", {"action": action, **fields})
    if step:
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _codex(step):
    call = {"type": "function_call", "call_id": f"call_{next(_ids)}"}
    match step:
        case Shell(command):
            item = {
                **call,
                "name": "exec_command",
                "arguments": json.dumps({"cmd": command, "login": False, "yield_time_ms": 30_000}),
            }
        case Write(path):
            patch = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\n"
            item = {**call, "type": "custom_tool_call", "name": "apply_patch", "input": patch}
        case Act(action, fields):
            item = {
                **call,
                "namespace": "mcp__team",
                "name": "act",
                "arguments": json.dumps({"action": action, **fields}),
            }
        case Tool(name, arguments):
            namespace, _, name = name.rpartition(".")
            item = {
                **call,
                **({"namespace": namespace} if namespace else {}),
                "name": name,
                "arguments": json.dumps(arguments),
            }
        case _:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
    response = {"id": f"resp_{next(_ids)}"}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _gemini(step):
    match step:
        case Shell(command, background):
            step = Tool("run_shell_command", {"command": command, "is_background": background})
        case Write(path):
            step = Tool("write_file", {"file_path": path, "content": "new\n"})
        case Act(action, fields):
            step = Tool("mcp_team_act", {"action": action, **fields})
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if step else {"text": "Finished."}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    return [{"candidates": [candidate], "usageMetadata": {**usage, "totalTokenCount": TOKENS_IN + TOKENS_OUT}}]


def _pi(step):
    match step:
        case Shell(command):
            step = Tool("bash", {"command": command})
        case Write(path):
            step = Tool("write", {"path": path, "content": "new\n"})
        case Act(action, fields):
            step = Tool("team", {"action": action, **fields})
    return _chat(step)


def _opencode(step):
    match step:
        case Shell(command):
            step = Tool("bash", {"command": command, "description": "Run it"})
        case Write(path):
            step = Tool("write", {"filePath": path, "content": "new\n"})
        case Act(action, fields):
            step = Tool("team_act", {"action": action, **fields})
    return _chat(step)


def _qwen(step):
    match step:
        case Shell(command, background):
            step = Tool("run_shell_command", {"command": command, "is_background": background})
        case Write(path):
            step = Tool("write_file", {"file_path": path, "content": "new\n"})
        case Act(action, fields):
            step = Tool("mcp__team__act", {"action": action, **fields})
    return _chat(step)


def _copilot(step):
    match step:
        case Shell(command):
            step = Tool("bash", {"command": command, "description": "Run it"})
        case Write(path):
            step = Tool("create", {"path": path, "file_text": "new\n"})
    return _chat(step)


def _chat(step):
    """OpenAI's chat completions."""
    delta = {"content": "Finished."}
    if step:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}]}
    chunk = {"id": f"chat_{next(_ids)}", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}]},
        {**chunk, "choices": [], "usage": usage},
    ]


# Each API's path, its events, and a tool by which the agent's own requests are told from those for a title or summary.
_APIS = {
    "claude": ("/v1/messages?", _claude, '"Bash"'),
    "codex": ("/v1/responses", _codex, '"apply_patch"'),
    "gemini": (":streamGenerateContent", _gemini, '"run_shell_command"'),
    "pi": ("/v1/chat/completions", _pi, '"bash"'),
    "opencode": ("/v1/chat/completions", _opencode, '"bash"'),
    "qwen": ("/v1/chat/completions", _qwen, '"run_shell_command"'),
    "copilot": ("/v1/chat/completions", _copilot, '"bash"'),
}
# Qwen offers its tools also when, after a turn, it takes notes or guesses the user's next prompt.
_QWENS_ASIDES = re.compile(rb"You are now acting as the managed memory|\[SUGGESTION MODE")
_FAULTS = {
    401: {"type": "authentication_error", "status": "UNAUTHENTICATED", "message": "Invalid key"},
    429: {"type": "rate_limit_error", "status": "RESOURCE_EXHAUSTED", "message": "Slow down"},
}


class Model:
    """Each request of the agent takes the script's next step; with none, the turn ends. A function is just run."""

    def __init__(self, host):
        self._host = host
        self.script = deque()
        self.subagent_script = deque()
        """For Codex's subagents, which run beside their parent."""
        self.decide = None
        """In place of a script, for many sessions at once: a function from a request's text to its step."""
        self.requests = []
        self.status = 200
        """With 401 or 429, every request fails."""
        self.fault_headers, self.fault_fields = {}, {}
        """What such an answer has besides, such as the time at which a limit ends."""
        path, events, tool = _APIS[host]
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if path not in self.path:
                    self.send_error(404)
                    return
                if fault := _FAULTS.get(model.status):
                    self.send_response(model.status)
                    self.send_header("Content-Type", "application/json")
                    for name, value in model.fault_headers.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    error = {**fault, "code": model.status, **model.fault_fields}
                    self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
                    return
                request = json.loads(body)
                # Codex offers its tools even when it asks for a title, but then it wants the answer in a schema.
                is_agents = tool in json.dumps(request.get("tools")) and "format" not in request.get("text", {})
                is_agents = is_agents and not _QWENS_ASIDES.search(body)
                step = model._step(request) if is_agents else None
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in events(step):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A host that is ended hangs up in mid-request.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def _step(self, request):
        self.requests.append(text := "\n".join(_texts(request)))
        if self.decide:
            return self.decide(text)
        script = self.subagent_script if '"thread_source":"subagent"' in text else self.script
        while script:
            step = script[0]
            if isinstance(step, Until) and step.text not in text:
                break
            if isinstance(step, Act) and self._host == "claude" and "mcp__team__act" not in text:
                time.sleep(0.5)  # Claude Code begins a turn before its MCP servers are up.
                return Shell("git log -1")
            script.popleft()
            if callable(step):
                step()
            elif not isinstance(step, Until):
                return step
        return None

    def hears(self, text):
        return eventually(lambda: any(text in request for request in self.requests), HOST_PATIENCE)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _texts(value):
    if isinstance(value, str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(each)
