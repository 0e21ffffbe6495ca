"""Where CI can get the skillc that is running now. A bare name would fetch whoever registers it."""

import base64
import hashlib
import io
import json
import re
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import skillc
from skillc.base.errors import UsageError
from skillc.base.paths import is_junk
from skillc.core.git.remote import without_credentials


def stated_source(given: str | None) -> str | None:
    """What to hand to pip: the one given, or the public commit that this skillc was installed from."""
    if given is not None:
        if "/" not in given or given.startswith("-"):
            raise UsageError(f'"{given}" is not a URL or a path; skillc is in no package index')
        if without_credentials(given) != given:
            raise UsageError("this URL holds credentials, and the workflow is committed")
        return given
    origin = json.loads(distribution("skillc").read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"git+{origin['url']}@{commit}" if commit and re.match(r"https://[^@]+$", origin["url"]) else None


def own_wheel() -> tuple[str, bytes]:
    """The installed package as a wheel, with its file name."""
    installed, package = distribution("skillc"), Path(skillc.__file__).parent
    stem = f"skillc-{installed.version}"
    contents = {
        f"skillc/{inside.as_posix()}": path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and not any(map(is_junk, (inside := path.relative_to(package)).parts))
    }
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        contents[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{path},sha256={_wheel_digest(data)},{len(data)}\n" for path, data in sorted(contents.items())]
    contents[record] = "".join([*rows, f"{record},,\n"]).encode()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as wheel:
        for path, data in sorted(contents.items()):
            wheel.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", stream.getvalue()


def _wheel_digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
