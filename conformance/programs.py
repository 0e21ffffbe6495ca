"""Installs the pinned agent hosts, and seals this process off from everything else."""

import ctypes
import fcntl
import os
import platform
import shutil
import socket
import struct
import sys
from pathlib import Path

from bench.tools import conda_package, node_folder, npm_package

_CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())

# Host id, then its command, npm package, version, and the program inside `node_modules`.
PINNED = {
    "claude-code": (
        "claude",
        "@anthropic-ai/claude-code",
        "2.1.358",
        f"@anthropic-ai/claude-code-linux-{_CPU}/claude",
    ),
    "codex": ("codex", "@openai/codex", "0.177.4", ".bin/codex"),
    "gemini-cli": ("gemini", "@google/gemini-cli", "0.72.0", ".bin/gemini"),
    "opencode": ("opencode", "opencode-ai", "1.19.5", f"opencode-linux-{_CPU}/bin/opencode"),
    "pi": ("pi", "@earendil-works/pi-coding-agent", "1.11.0", ".bin/pi"),
    "copilot": ("copilot", "@github/copilot", "1.0.102", f"@github/copilot-linux-{_CPU}/copilot"),
}
# It takes over the command `opencode`, so a test that wants it names it by path.
OPENCODE_2 = ("opencode2", "@opencode/cli", "2.2.5", f"@opencode/cli-linux-{_CPU}/bin/opencode")
# Besides those and Node, all that a test or a host can find.
SYSTEM_PROGRAMS = "git sh bash env cat ls sed grep head tail find sleep uname dirname basename rm mkdir true"

# Functions that need the network. A module appends its own on import; they run before `leave_network`.
DOWNLOADS = []

_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def link_programs(folder: Path) -> None:
    """Fill a folder that can be the whole PATH, so that no host that this machine has is ever found."""
    for command, package, version, program in (*PINNED.values(), OPENCODE_2):
        (folder / command).symlink_to(npm_package(package, version) / program)
    (folder / "node").symlink_to(node_folder() / "node")
    (folder / "rg").symlink_to(
        conda_package("ripgrep", "ripgrep") / "rg"
    )  # OpenCode loads no skill without it
    (folder / "skillc").symlink_to(Path(sys.executable).with_name("skillc"))
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    for name in SYSTEM_PROGRAMS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)


def leave_network() -> None:
    """Move this thread, and all that it starts, into a network that has nothing but its own loopback."""
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_NETWORK | (_NEW_USER if user else 0)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
