"""`mcp`, beside the SDK's bare server and the agentskills packages: time to be ready, and to search.

Set SKILLC_BENCH_ROUTING to a labelled set (see bench/routing_quality.py) to search with its queries, and to
compare how often the right skill is missing from the first five.
"""

import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from bench.harness import SKILLC, Bench, offline, show_table
from bench.routing_quality import rows
from bench.tools import python_package

SEARCHES = 300

BARE = """
from mcp.server import MCPServer
server = MCPServer("bare")
@server.tool()
async def search_skills(query: str) -> str:
    return ""
server.run()
"""

# The peers' server refuses a whole library for one skill, so those that it accepts are listed beforehand.
_PEER_IMPORTS = """
import asyncio, logging, pathlib, sys
from agentskills_core import SkillRegistry
from agentskills_fs import LocalFileSystemSkillProvider
from agentskills_mcp_server import create_mcp_server
from agentskills_retrieval import LexicalSelector

logging.disable()
root, accepted = pathlib.Path("skill-src"), pathlib.Path(".git/accepted")
provider = LocalFileSystemSkillProvider(root)
async def serving(names):
    await (registry := SkillRegistry()).register([(name, provider) for name in names])
    return registry, await create_mcp_server(registry, max_skills=10**6, max_total_bytes=2**32)
"""
PEER_ACCEPTS = f"""{_PEER_IMPORTS}
def is_accepted(name):
    try:
        return asyncio.run(serving([name]))
    except Exception:
        return False
accepted.write_text(" ".join(filter(is_accepted, sorted(folder.name for folder in root.iterdir()))))
"""
# It has no search, so their selector is added as a tool.
PEER = f"""{_PEER_IMPORTS}
registry, server = asyncio.run(serving(accepted.read_text().split()))
selector = LexicalSelector(registry)
@server.tool()
async def search_skills(query: str) -> dict[str, list[dict[str, str]]]:
    return dict(results=[dict(name=name) for name in (await selector.select(query, limit=5)).skill_ids])
server.run()
"""

type Command = Sequence[str | Path]


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    skills = bench.sources(folder / "skill-src")
    labelled = Path(given) if (given := os.environ.get("SKILLC_BENCH_ROUTING")) else None
    queries = [one["query"] for one in rows(labelled, "queries")] if labelled else made_up_queries(folder)
    random.Random(1).shuffle(queries)
    servers: dict[str, Command] = {"skillc": [SKILLC, "mcp"], "bare SDK": [sys.executable, "-c", BARE]}
    if bench.peers:
        servers["agentskills"] = [peer_python(), "-c", PEER]
        list_accepted(bench, servers["agentskills"], folder)
    time.sleep(3)  # a file that is newer than this is read again by every command
    bench.run([SKILLC, "route", "anything"], folder)
    bench.run([SKILLC, "mcp"], folder)
    ready, first = asyncio.run(time_starts(bench, servers, folder, queries[0]))
    search, saved = asyncio.run(time_searches(bench, servers, folder, queries[:SEARCHES]))
    steps = {"ready (s)": ready, "ready and one search (s)": first, "each further search (ms)": search}
    table = [
        [step, *(f"{one:.2f} ({one / found['bare SDK']:.2f}x)" for one in found.values())]
        for step, found in steps.items()
    ]
    show_table(f"Serving {skills:,} skills over stdio, warm; medians", ["Step", *servers], table)
    print(f"\nThe search after a save takes {saved:.2f} s. Targets: ready 1.3x, and a search 3x.")
    if labelled:
        del servers["bare SDK"]
        show_misses(bench, servers, labelled)


def peer_python() -> Path:
    python = python_package("agentskills-mcp-server[fs]", "0.7.0") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "agentskills-retrieval==0.7.0"], check=True)
    return python


def list_accepted(bench: Bench, peer: Command, folder: Path) -> list[str]:
    bench.run([peer[0], "-c", PEER_ACCEPTS], folder)
    names = (folder / ".git/accepted").read_text().split()
    print(f"\nagentskills accepts {len(names):,} of {len(os.listdir(folder / 'skill-src')):,} skills.")
    return names


def made_up_queries(folder: Path) -> list[str]:
    """Twelve words in a row from each of some skills."""
    entries = sorted(folder.glob("skill-src/**/SKILL.md"))
    chosen = random.Random(1).choices(entries, k=SEARCHES)
    return [" ".join(re.findall(r"\w+", entry.read_text())[8:20]) or "anything" for entry in chosen]


@asynccontextmanager
async def connected(bench: Bench, command: Command, folder: Path) -> AsyncIterator[Client]:
    program, *arguments = map(str, [*offline(), *command])
    server = StdioServerParameters(command=program, args=arguments, cwd=folder, env=bench.environment())
    with open(os.devnull, "w") as log:
        async with Client(stdio_client(server, log)) as client:
            await client.list_tools()
            yield client


async def search(client: Client, query: str) -> list[str]:
    result = await client.call_tool("search_skills", {"query": query})
    if result.is_error:
        raise SystemExit(f"a search failed: {result.content}")
    return [one["name"] for one in result.structured_content.get("results", ())]


async def time_starts(
    bench: Bench, servers: dict[str, Command], folder: Path, query: str
) -> tuple[dict[str, float], dict[str, float]]:
    ready, first = ({name: list[float]() for name in servers} for _ in range(2))
    for _ in range(bench.runs):
        for name, command in servers.items():
            started = time.perf_counter()
            async with connected(bench, command, folder) as client:
                ready[name].append(time.perf_counter() - started)
                await search(client, query)
                first[name].append(time.perf_counter() - started)
    return medians(ready), medians(first)


async def time_searches(
    bench: Bench, servers: dict[str, Command], folder: Path, queries: list[str]
) -> tuple[dict[str, float], float]:
    """Each query is asked once, so that no server can answer from memory."""
    timings = {name: list[float]() for name in servers}
    async with AsyncExitStack() as stack:
        clients = {
            n: await stack.enter_async_context(connected(bench, c, folder)) for n, c in servers.items()
        }
        for start in range(0, len(queries), 20):
            for name, client in clients.items():
                for query in queries[start : start + 20]:
                    started = time.perf_counter()
                    await search(client, query)
                    timings[name].append(1000 * (time.perf_counter() - started))
        entry = min(folder.glob("skill-src/**/SKILL.md"))
        entry.write_text(entry.read_text() + "\nQuokkas.\n")
        started = time.perf_counter()
        if await search(clients["skillc"], "quokkas") != [entry.parent.name]:
            raise SystemExit("the search after a save missed it")
        return medians(timings), time.perf_counter() - started


def medians(timings: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(some) for name, some in timings.items()}


def show_misses(bench: Bench, servers: dict[str, Command], labelled: Path) -> None:
    folder = bench.repository("labelled")
    for skill in rows(labelled, "skills"):
        (place := folder / "skill-src" / skill["name"]).mkdir(parents=True)
        head = f"name: {skill['name']}\ndescription: {json.dumps(skill['description'], ensure_ascii=False)}"
        (place / "SKILL.md").write_text(f"---\n{head}\n---\n{skill['body'] or skill['name']}")
    queries = [one for one in rows(labelled, "queries") if one["expect"]]
    if peer := servers.get("agentskills"):  # a skill that it refuses is no miss of its search
        accepted = set(list_accepted(bench, peer, folder))
        queries = [one for one in queries if accepted.issuperset(one["expect"])]

    async def misses(command: Command) -> int:
        async with connected(bench, command, folder) as client:
            return sum([set(one["expect"]).isdisjoint(await search(client, one["query"])) for one in queries])

    found = [asyncio.run(misses(command)) for command in servers.values()]
    show_table(f"Misses in the first five, of {len(queries):,}", ["Set", *servers], [[labelled.name, *found]])
