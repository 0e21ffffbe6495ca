import shutil
import socket
import subprocess

import pytest

from conformance.programs import PINNED


def test_there_is_only_loopback():
    assert "lo" in [name for _, name in socket.if_nameindex()]
    with open("/proc/thread-self/net/route") as routes:
        assert routes.readlines()[1:] == []
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()


@pytest.mark.parametrize("host", PINNED)
def test_the_pinned_copy_is_the_one_found(host, host_programs):
    command, _, version, _ = PINNED[host]
    assert shutil.which(command) == str(host_programs / command)
    assert version in subprocess.run([command, "--version"], capture_output=True, text=True).stdout
