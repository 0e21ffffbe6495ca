"""Serves the preview on loopback."""

import mimetypes
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from skillc.base.errors import UsageError
from skillc.explore.site.pages import ASSET_NAMES, ASSETS
from skillc.explore.site.preview import Answer, Preview

_LOOPBACK = "127.0.0.1"


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, preview: Preview, port: int) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise UsageError(
                f"port {port} cannot be used ({error.strerror}); choose one with --port"
            ) from None
        self.preview, self.url = preview, f"http://{_LOOPBACK}:{self.server_port}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops its connection whenever it leaves a page."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        # Another site's name can be made to resolve to loopback; its pages must not read the library.
        if urlsplit(f"//{self.headers.get('Host', '')}").hostname not in (_LOOPBACK, "localhost"):
            self.send_error(403)
            return
        path, _, query = self.path[1:].partition("?")
        status, content, location = self._answer(path := unquote(path), query)
        is_page = status != 200 or not path or path.endswith("/")
        kind = "text/html" if is_page else mimetypes.guess_type(path)[0] or "text/plain"
        self.send_response(status)
        if location:
            self.send_header("Location", quote(location))
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def _answer(self, path: str, query: str) -> Answer:
        if path == ".preview/wait":
            return Answer(200, self.server.preview.build_after(query).encode())
        # These are there before the first good build too, for the page that says why there is none.
        if path.startswith("assets/") and (name := path.removeprefix("assets/")) in (
            *ASSET_NAMES,
            "reload.js",
        ):
            return Answer(200, (ASSETS / name).read_bytes())
        return self.server.preview.answer(path)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is the watcher's."""
