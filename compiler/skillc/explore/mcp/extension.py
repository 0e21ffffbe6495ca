"""The Skills extension (SEP-2640): each skill in a form that conforms, with the digests of its files."""

import base64
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

import mcp_types as types
from mcp import MCPError
from mcp.extensions.skills import types as wire

from skillc.base.paths import ENTRY, basename, is_within, join
from skillc.core.trees.tree import digest_of
from skillc.explore.mcp.catalog import ServedSkill
from skillc.explore.mcp.snapshot import LARGEST_FILE, NotServed, as_text

if TYPE_CHECKING:
    from skillc.explore.mcp.snapshot import Snapshot

_SCHEME = "skill://"
_PAGE = 500
_MOST_PAGES = 50  # the SDK's client gives up after 100


class SkillsExtension:
    """The handlers. The SDK's own `SkillCatalog` would hold every file in memory, and refuse real skills."""

    def __init__(self, current: Callable[[], Snapshot]) -> None:
        self._current = current
        self._described: dict[str, tuple[ServedSkill, wire.Skill]] = {}

    async def list_skills(self, _: Any, params: wire.ListSkillsRequestParams) -> wire.ListSkillsResult:
        snapshot = self._current()
        page, cursor = _page(snapshot, params)
        skills = []
        for skill in page:
            with suppress(NotServed):  # `skills/get` says why
                skills.append(self._describe(snapshot, skill))
        return wire.ListSkillsResult(skills=skills, next_cursor=cursor)

    async def get_skill(self, _: Any, params: wire.GetSkillRequestParams) -> wire.GetSkillResult:
        snapshot = self._current()
        skill, path = _located(snapshot, params.uri)
        if path != ENTRY:
            raise _unknown(params.uri)
        return wire.GetSkillResult(skill=self._describe(snapshot, skill))

    async def read_directory(
        self, _: Any, params: wire.ReadResourceDirectoryRequestParams
    ) -> wire.ReadResourceDirectoryResult:
        skill, folder = _located(self._current(), params.uri)
        inside = (path[len(folder) :].lstrip("/") for path in skill.files if is_within(path, folder))
        children = sorted({join(folder, path.partition("/")[0]) for path in inside if path})
        if not children:
            raise _unknown(params.uri)
        return wire.ReadResourceDirectoryResult(resources=[_resource(skill, path) for path in children])

    async def list_resources(
        self, _: Any, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        """Hosts show this list to their model, so it has the entries alone, and no manual-only skill."""
        page, cursor = _page(self._current(), params)
        resources = [_resource(skill, ENTRY) for skill in page if not skill.manual_only]
        return types.ListResourcesResult(resources=resources, next_cursor=cursor)

    async def read_resource(
        self, _: Any, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        snapshot, uri = self._current(), params.uri
        skill, path = _located(snapshot, uri)
        if path not in skill.files:
            raise _unknown(uri)
        content = _entry(snapshot, skill)[1] if path == ENTRY else snapshot.read(skill, path)
        found: types.TextResourceContents | types.BlobResourceContents
        if (text := as_text(content)) is not None:
            found = types.TextResourceContents(uri=uri, mime_type=_mime_type(path) or "text/plain", text=text)
        else:
            blob = base64.b64encode(content).decode()
            found = types.BlobResourceContents(uri=uri, mime_type=_mime_type(path), blob=blob)
        return types.ReadResourceResult(contents=[found])

    def _describe(self, snapshot: Snapshot, skill: ServedSkill) -> wire.Skill:
        if (known := self._described.get(skill.name)) and known[0] == skill:
            return known[1]
        frontmatter, entry = _entry(snapshot, skill)
        resources = []
        for path, file in skill.files.items():
            digest, size = file.digest, file.size
            # A file that cannot be read is listed as the catalog has it, and reading it says why.
            with suppress(NotServed):
                if file.size <= LARGEST_FILE:
                    content = entry if path == ENTRY else snapshot.read(skill, path)
                    digest, size = digest_of(content), len(content)
            resources.append(wire.SkillResource(uri=_uri(skill, path), digest=digest, size=size))
        described = wire.Skill(uri=_uri(skill, ENTRY), frontmatter=frontmatter, resources=resources)
        self._described[skill.name] = skill, described
        return described


def _entry(snapshot: Snapshot, skill: ServedSkill) -> tuple[dict[str, Any], bytes]:
    from skillc.explore.mcp.conforming import conforming_entry

    return conforming_entry(skill, snapshot.read(skill, ENTRY))


def _page(
    snapshot: Snapshot, params: types.PaginatedRequestParams | None
) -> tuple[list[ServedSkill], str | None]:
    """A cursor is the last name given, so a save between two pages makes no skill go missing."""
    after, size = (params and params.cursor) or "", max(_PAGE, len(snapshot.skills) // _MOST_PAGES)
    names = sorted(name for name in snapshot.skills if name > after)
    return [snapshot.skills[name] for name in names[:size]], names[size - 1] if names[size:] else None


def _uri(skill: ServedSkill, path: str) -> str:
    return f"{_SCHEME}{skill.name}/" + quote(path, safe="/!$&'()*+,;=:@")


def _located(snapshot: Snapshot, uri: str) -> tuple[ServedSkill, str]:
    name, _, path = uri.removeprefix(_SCHEME).partition("/")
    if not uri.startswith(_SCHEME) or name not in snapshot.skills:
        raise _unknown(uri)
    return snapshot.skills[name], unquote(path)


def _unknown(uri: str) -> MCPError:
    return MCPError(code=types.INVALID_PARAMS, message=f"Nothing is served at {uri[:200]}")


def _resource(skill: ServedSkill, path: str) -> types.Resource:
    uri, kind = _uri(skill, path), _mime_type(path) if path in skill.files else "inode/directory"
    if path == ENTRY:
        return types.Resource(uri=uri, name=skill.name, description=skill.description, mime_type=kind)
    return types.Resource(uri=uri, name=basename(path), mime_type=kind)


def _mime_type(path: str) -> str | None:
    return mimetypes.guess_file_type(path)[0]
