"""A model endpoint on loopback that plays a script, in the three protocols that the hosts speak.

A script is a function of the request's body and of how many tool results it holds. It returns text to
say, or a tool's name and arguments.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10  # for every answer


def chat_completions(body, script):
    done = sum(message["role"] == "tool" for message in body["messages"])
    step = script(body, done)
    if isinstance(step, str):
        delta, finish = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{done}", "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}


def responses(body, script):
    done = sum(item.get("type", "").endswith("_call_output") for item in body["input"])
    step = script(body, done)
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{done}", "name": step[0]}
        item["arguments"] = json.dumps(step[1])
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield {"type": "response.created", "response": {"id": "r"}}
    yield {"type": "response.output_item.done", "item": item | {"id": f"item_{done}"}}
    yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}


def gemini(body, script):
    done = sum("functionResponse" in part for content in body["contents"] for part in content["parts"])
    step = script(body, done)
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


class Refuse(Exception):
    """Raised by a script, to answer as a provider does to a bad key."""


@contextmanager
def serve(script, port=0):
    """Yields the server; `requests` has the body of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(body)
            protocol = gemini if "contents" in body else responses if "input" in body else chat_completions
            try:
                text = "".join(f"data: {json.dumps(event)}\n\n" for event in protocol(body, script))
                self.answer(200, "text/event-stream", text + "data: [DONE]\n\n" * ("messages" in body))
            except Refuse as refusal:
                self.answer(401, "application/json", json.dumps({"error": {"message": str(refusal)}}))

        def answer(self, status, kind, text):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
