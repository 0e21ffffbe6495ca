"""A model endpoint on loopback that plays a script, in the four protocols that the hosts speak.

A script is a function of the request's body and of how many tool results it holds. It returns text to
say, or a tool's name and arguments.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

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
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{done}", "name": name}
        item |= {"namespace": namespace} if namespace else {}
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


def anthropic(body, script):
    blocks = [
        b for message in body["messages"] if isinstance(message["content"], list) for b in message["content"]
    ]
    done = sum(block["type"] == "tool_result" for block in blocks)
    step = script(body, done)
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"call_{uuid4().hex}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    message = {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [],
    }
    yield {
        "type": "message_start",
        "message": message | {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0}},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    end = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def protocol_of(path, body):
    if "/messages" in path:
        return anthropic
    return gemini if "contents" in body else responses if "input" in body else chat_completions


def as_event(event, protocol):
    name = f"event: {event['type']}\n" if protocol is anthropic else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Refuse(Exception):
    """Raised by a script, to answer as a provider does to a bad key."""


@contextmanager
def serve(script, port=0):
    """Yields the server; `requests` has the body of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(body)
            protocol = protocol_of(self.path, body)
            try:
                text = "".join(as_event(event, protocol) for event in protocol(body, script))
                self.answer(
                    200, "text/event-stream", text + "data: [DONE]\n\n" * (protocol is chat_completions)
                )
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
