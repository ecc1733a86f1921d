"""A scripted judge that answers the controls correctly and reads the markers that a test puts in a transcript."""

import asyncio
import contextlib
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import orjson

from longcounsel.infra.engines.probing.client import PLAIN_REQUEST, TURN_REQUEST
from longcounsel.judge.controls import load_controls
from longcounsel.llm.protocol import Reply
from longcounsel.phq8 import ITEMS

STATE_MARKER_PATTERN = re.compile(r"I feel ([A-D-]{8})")
"""Captures one option letter per item, or a dash for an item of which the turn has no evidence."""


def is_judge_prompt(prompt):
    return prompt.startswith("You review transcripts")


def find_control(prompt):
    controls = (control for control_group in load_controls().values() for control in control_group)
    return next((control for control in controls if control["turns"][-1] in prompt), None)


def cite_marked_turns(prompt):
    """Map each key that `prompt` requests to the turns that contain `KEY mark` or a state marker for that item."""
    keys = re.findall(r"^(\w+): ", prompt.partition("List the numbered turns")[2], re.MULTILINE)
    if control := find_control(prompt):
        control_citations = {key: [turn_number] for key, turn_number in control.get("evidence", {}).items()}
        return dict.fromkeys(keys, ()) | (control_citations or {keys[0]: control.get("flagged", [])})
    citations = {key: [] for key in keys}
    for turn_number, text in re.findall(r"^(\d+)\. (?:Counselor|Client): (.*)", prompt, re.MULTILINE):
        state_match = STATE_MARKER_PATTERN.search(text)
        for key in keys:
            if f"{key} mark" in text or (state_match and key in ITEMS and state_match[1][ITEMS.index(key)] != "-"):
                citations[key].append(int(turn_number))
    return citations


def decode_letters(prompt):
    state_match = STATE_MARKER_PATTERN.search(prompt)
    return state_match[1].replace("-", "A") if state_match else random.Random(prompt).choices("ABCD", k=8)


def answer_prompt(prompt, form, choose_letters=decode_letters):
    if not form:
        return orjson.dumps(cite_marked_turns(prompt)).decode()
    control = find_control(prompt)
    letters = "ABC"[(control["total"][0] + 7) // 8] * 8 if control else choose_letters(prompt)
    return orjson.dumps(dict(zip(form, letters, strict=False))).decode()


class ScriptedJudgeRunner:
    """A `JobRunner` with the scripted judge as its model. `choose_letters` maps a prompt to its form's answers."""

    def __init__(self, choose_letters=decode_letters):
        self.choose_letters = choose_letters
        self.prompts = []

    async def answer_request(self, request):
        self.prompts.append(prompt := "\n".join(message["content"] for message in request.messages))
        return Reply(answer_prompt(prompt, request.form, self.choose_letters))

    def run_jobs(self, jobs):
        return [asyncio.run(job.run(self.answer_request)) for job in jobs]


def is_probe_request(body):
    """Return True if `body` is one of the test requests that precede a model's first use."""
    return body["messages"][0]["content"] in (PLAIN_REQUEST.messages[0]["content"], TURN_REQUEST.messages[0]["content"])


@contextlib.contextmanager
def serve_judge(generate_reply=None):
    """Serve the scripted judge over HTTP. `generate_reply(body)` answers non-judge requests that have no form."""
    request_bodies = []

    class JudgeHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_json({"data": []})

        def do_POST(self):
            body = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/messages"):
                return self.send_error(404)
            if is_probe_request(body):
                return self.send_json({"choices": [{"message": {"content": '{"q1": "A", "q2": "B"}'}}]})
            request_bodies.append(body)
            prompt = "\n".join(message["content"] for message in body["messages"])
            form = body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties")
            text = answer_prompt(prompt, form) if form or is_judge_prompt(prompt) else generate_reply(body)
            self.send_json({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})

        def send_json(self, value):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(orjson.dumps(value))

        def log_message(self, *_):
            pass

    class JudgeServer(ThreadingHTTPServer):
        request_queue_size = 256

    with JudgeServer(("127.0.0.1", 0), JudgeHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/v1", bodies=request_bodies)
        finally:
            server.shutdown()
