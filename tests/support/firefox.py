"""Drives a stock Firefox through Marionette. Playwright needs commands that the ESR releases lack."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

ENTER, DOWN = "\ue007", "\ue015"


def eventually(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._read()
        self.send("NewSession")

    def _read(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result and result.get("value")

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def wait_for(self, expression):
        eventually(lambda: self.evaluate(expression))

    def type(self, text):
        keys = [{"type": move, "value": key} for key in text for move in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])


@contextmanager
def running_firefox(program, profile):
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
    command, port = (
        [program, "--headless", "--marionette", "--profile", profile],
        profile / "MarionetteActivePort",
    )
    with subprocess.Popen(command, env={**os.environ, "PATH": os.defpath}) as process:
        try:
            address = ("127.0.0.1", int(eventually(lambda: port.exists() and port.read_text())))
            with socket.create_connection(address) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
