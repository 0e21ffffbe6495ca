"""What a skill may do, in one line."""

from skillc.base.text import count, shorten
from skillc.core.source.authority import GRANTS
from skillc.core.source.model import Record

_MOST_NAMED = 4


def authority_text(authority: Record) -> str:
    declared = authority.get("permissions", {})
    parts = [f"{axis} {level}" for axis, level in declared.items() if level != "none"]
    for key, (_, noun) in GRANTS.items():
        if items := [item for item in authority.get(key, ()) if item != "none"]:
            named = ", ".join(shorten(item, 60) for item in items[:_MOST_NAMED])
            parts.append(f"{count(len(items), noun)} ({named}{', ...' * (len(items) > _MOST_NAMED)})")
    return "; ".join(parts) or ("none" if declared else "none declared")
