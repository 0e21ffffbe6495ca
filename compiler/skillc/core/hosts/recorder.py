"""Stands in for a model on loopback, to see what a host would send. It refuses every request."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def recording_requests() -> Iterator[tuple[str, list[str]]]:
    """The URL to give a host, and the bodies that arrive there."""
    bodies: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            bodies.append(
                self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
            )
            answer = b'{"error": {"message": "there is no model here", "code": 400}}'
            self.send_response(400)  # which no host tries again
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
