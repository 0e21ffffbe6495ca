"""The MCP server, and its two transports."""

import socket
from typing import Any

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.extensions.skills.server import Skills
from mcp.server import Server, apply_extensions
from mcp.server.stdio import stdio_server

from skillc import __version__
from skillc.explore.mcp import tools
from skillc.explore.mcp.extension import SkillsExtension
from skillc.explore.mcp.host_config import LOOPBACK
from skillc.explore.mcp.live import LiveLibrary
from skillc.explore.mcp.snapshot import NotServed, Snapshot

_TOOLS = {tools.SEARCH: tools.search_skills, tools.READ: tools.read_skill}
_SHUTDOWN_S = 1


def make_server(library: LiveLibrary) -> Server[Any]:
    """Handlers never await, so one runs at a time, as a tree and its queries need."""

    def current() -> Snapshot:
        snapshot = library.current()
        server.instructions = tools.instructions(library.summary)  # for the next client over HTTP
        return snapshot

    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        if library.is_loaded:
            current()
        return types.ListToolsResult(tools=tools.listing(library.summary))

    async def call_tool(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in _TOOLS:
            raise MCPError(code=types.INVALID_PARAMS, message=f"The tools are {' and '.join(_TOOLS)}.")
        try:
            snapshot, warning = current(), ""
            if library.problem:
                warning = (
                    f"This is from the last good version of the library. The latest has: {library.problem}"
                )
            return _TOOLS[params.name](snapshot, params.arguments or {}, warning)
        except NotServed as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)

    extension = SkillsExtension(current)
    server: Server[Any] = Server(
        "skillc",
        version=__version__,
        instructions=tools.instructions(library.summary),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_explained(extension.list_resources),
        on_read_resource=_explained(extension.read_resource),
    )
    skills = Skills(
        list_skills=_explained(extension.list_skills),
        get_skill=_explained(extension.get_skill),
        read_directory=_explained(extension.read_directory),
    )
    apply_extensions(server, [skills])
    return server


def _explained(handler: Any) -> Any:
    """The SDK hides the message of any exception but its own."""

    async def handle(context: Any, params: Any) -> Any:
        try:
            return await handler(context, params)
        except NotServed as error:
            raise MCPError(code=types.INTERNAL_ERROR, message=str(error)) from None

    return handle


def serve_stdio(library: LiveLibrary) -> None:
    """Until the client closes standard input."""
    server = make_server(library)

    async def run() -> None:
        async with stdio_server() as (requests, answers):
            library.load_in_background()
            await server.run(requests, answers, server.create_initialization_options())

    anyio.run(run)


def serve_http(library: LiveLibrary, listener: socket.socket) -> None:
    """Until it is interrupted. For a loopback `host`, the SDK refuses any other `Host` or `Origin`."""
    import uvicorn

    app = make_server(library).streamable_http_app(host=LOOPBACK, json_response=True, stateless_http=True)
    library.load_in_background()
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_S)
    uvicorn.Server(config).run([listener])
