"""Serves the site on loopback from memory, making each page when it is asked for."""

import html
import mimetypes
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from skillc.base.errors import Refusal, SkillcError, UsageError
from skillc.core.engine.compile import valid_plan
from skillc.core.trees.work import WorkTree
from skillc.explore.site.pages import ASSETS, Site

_LOOPBACK = "127.0.0.1"
_LONGEST_WAIT_S = 20


class Preview(ThreadingHTTPServer):
    def __init__(self, root: str, port: int) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise UsageError(
                f"port {port} cannot be used ({error.strerror}); choose one with --port"
            ) from None
        self.url = f"http://{_LOOPBACK}:{self.server_port}/"
        self._tree = WorkTree(root, look=False)  # its own, since the watcher's changes under it
        self._news, self._making = threading.Condition(), threading.Lock()
        self._build, self._shown, self._problem = "", "", ""
        self._site: Site | None = None
        self._made: dict[str, bytes] = {}
        self.changed()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def changed(self) -> None:
        with self._news:
            self._build = os.urandom(6).hex()
            self._news.notify_all()

    def build_after(self, seen: str) -> str:
        with self._news:
            self._news.wait_for(lambda: self._build != seen, _LONGEST_WAIT_S)
            return self._build

    def file(self, path: str) -> bytes | None:
        """While the sources have an error, a page is the last good one, with the error below it."""
        with self._making:
            if self._shown != self._build:
                self._load()
            if self._site and path not in self._site:
                self._made.pop(path, None)
            elif self._site:
                # A source that has changed again is followed by a build, and so by a reload.
                with suppress(SkillcError, OSError):
                    self._made[path] = self._site.make(path)
            content = self._made.get(path)
            if not path.endswith(".html"):
                return content
            note = f'<pre class="preview-error">{html.escape(self._problem)}</pre>' * bool(self._problem)
            script = f'<script src="/.preview/reload.js" data-build="{self._shown}"></script>'
            page = content or b"<!doctype html><p>There is no such page.</p></body>"
            return page.replace(b"</body>", f"{note}{script}</body>".encode(errors="replace"))

    def _load(self) -> None:
        self._shown = self._build
        try:
            self._tree.refresh()
            self._site, self._problem = Site(*valid_plan(self._tree, check_hosts=False)), ""
        except Refusal as refusal:
            self._problem = "\n".join(f"{d.path}:{d.line}: {d.message}" for d in refusal.diagnostics[:20])
        except (SkillcError, OSError) as error:
            self._problem = str(error)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops its connection whenever it leaves a page."""


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        # Another site's name can be made to resolve to loopback; its pages must not read the library.
        if urlsplit(f"//{self.headers.get('Host', '')}").hostname not in (_LOOPBACK, "localhost"):
            self.send_error(403)
            return
        path, _, query = self.path[1:].partition("?")
        content = self._content(path := path or "index.html", query)
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", f"{mimetypes.guess_type(path)[0] or 'text/plain'}; charset=utf-8")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def _content(self, path: str, query: str) -> bytes | None:
        if path == ".preview/wait":
            return self.server.build_after(query).encode()
        if path == ".preview/reload.js":
            return (ASSETS / "reload.js").read_bytes()
        return self.server.file(path)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is the watcher's."""
