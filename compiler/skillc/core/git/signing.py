"""SSH signatures, made and checked the way Git makes and checks its own."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from skillc.base.errors import UsageError
from skillc.core.git.command import git

NAMESPACE = "skillc"  # so that a signature made for a commit or a file proves nothing here


def configured_key(folder: str) -> str | None:
    """The key that Git signs with, if it signs with SSH: a file, or a public key that an agent holds."""
    kind, key = (
        os.fsdecode(git(folder, "config", "--get", name, ok=(0, 1))).strip()
        for name in ("gpg.format", "user.signingkey")
    )
    return os.path.expanduser(key) if kind == "ssh" and key else None


def sign(message: bytes, key: str) -> str:
    if key.startswith(("key::", "ssh-")) and not os.path.exists(key):
        with tempfile.TemporaryDirectory() as scratch:
            public = Path(scratch, "key.pub")
            public.write_text(key.removeprefix("key::") + "\n", encoding="utf-8")
            done = _ssh_keygen(message, "sign", "-U", "-f", str(public))
        key = "Git's user.signingkey, which ssh-agent must hold"
    else:
        done = _ssh_keygen(message, "sign", "-f", key)
    if done.returncode:
        raise UsageError(f"ssh-keygen cannot sign with {key}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode().replace("\r\n", "\n")


def verifies(message: bytes, signature: str, public_keys: Iterable[str]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        allowed, signed = Path(scratch, "allowed"), Path(scratch, "signature")
        allowed.write_bytes("".join(f"signer {' '.join(key.split()[:2])}\n" for key in public_keys).encode())
        signed.write_bytes(signature.encode(errors="replace"))
        return not _ssh_keygen(
            message, "verify", "-f", str(allowed), "-I", "signer", "-s", str(signed)
        ).returncode


def _ssh_keygen(message: bytes, action: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = ["ssh-keygen", "-Y", action, "-n", NAMESPACE, *arguments]
    try:
        return subprocess.run(command, input=message, capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError(
            "signatures need the ssh-keygen program (OpenSSH 8.1+), which is not on PATH"
        ) from None
