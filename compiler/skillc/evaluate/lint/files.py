"""Files that a skill names and lacks, and files that it has and never names."""

import re
from collections.abc import Iterator, Mapping

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, SIDECAR, ancestors, basename, join, parent
from skillc.base.regex import matches, pattern_set
from skillc.core.formats.named_paths import PLAIN
from skillc.core.source.model import Skill
from skillc.core.source.references import candidates
from skillc.core.trees.tree import FILE, Tree
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import MOST_FINDINGS, Text

_OWN_FOLDER = rb"\$\{?(?:CLAUDE_)?SKILL_DIR\}?/|\{baseDir\}/|<skill[\w-]*>/"
_NAMED_PATH = (
    rb"(%s)?\b((?:references?|resources|scripts|assets|templates|examples)/[\w./-]*\w\.[a-z]\w{0,4})\b"
    % _OWN_FOLDER
)
# A line that makes a file, or gives it as an example, does not say that it exists.
_NOT_A_CLAIM = (
    rb"(?i)\b(?:e\.g|examples?\**:|for example|such as|like|creat|generat|writ|sav(?:e|ing)|output|add |if )"
    rb"|>\s*$|\ban? `$"
)
_ANOTHER_SKILLS = rb"(?:`(?:'|\xe2\x80\x99)s|\bits|\bskill's)\s+`$"
_STAND_IN = r"/(?:file(?:name)?|name|foo|bar|x+|your[^/]*|my[_-][^/]*)\.\w+$"

# Found by convention, by people or by tools, with no link.
_CONVENTIONAL = (
    r"(?i)(?:^|/)(?:\.|(?:licen[cs]e|notice|copying|readme|changelog|contributing|authors|third.party)[^/]*$|"
    r"tests?/|__init__\.py$|requirements[^/]*\.txt$|pyproject\.toml$|package(?:-lock)?\.json$|[^/]*\.lock$|"
    r"go\.(?:mod|sum)$|tsconfig\.json$|_?meta(?:data)?\.json$|skill\.service\.)"
    r"|^(?:agents|evals|hooks)/|^diagram\.mmd$"
)
_BUNDLE_MANIFEST = "assets/manifest.json"  # `package` and `install` add it
_NAMES_IN_A_SET = 2000
_OPENING_BYTES = 50_000


def check_named_paths(tree: Tree, skill: Skill, text: Text) -> Iterator[Diagnostic]:
    """Paths in prose and commands; the build follows Markdown links.

    `scripts/build.sh` may as well be in the user's project, so a path counts as the skill's only if
    it says so, is under `references/`, or is in a folder that the skill has.
    """
    files = skill.content.files
    folders, by_name = {parent(path) for path in files}, {basename(path).lower(): path for path in files}
    seen: set[str] = set()

    def is_elsewhere(path: str) -> bool:
        """It leads to a real file from the plugin's root or the repository's."""
        places = candidates(PLAIN, path, skill.entry, skill.folder)
        return any(tree.kind(place) == FILE for place, _ in places)

    for match in matches(_NAMED_PATH, text.content):
        path = match[2].decode()
        if path in files or path in skill.sources or path in seen or match.start() < (text.body or 0):
            continue
        before, after = text.before(match.start()), text.after(match.end())
        if not match[1] and re.search(rb"(?:[\w}>*.-]|[^\s`(\"']\.|\.\.)/$|(?:^|[\s`])/$|[\w@.-]$", before):
            continue  # the tail of a longer path
        seen.add(path)
        if re.search(rb"\](?:\(|: )<?(?:\./)?$", before) or re.match(rb"[`*]*\]\(|[-/{<*]", after):
            continue
        lead = text.content[max(match.start() - 40, 0) : match.start()]
        if (
            (not match[1] and is_elsewhere(path))
            or re.search(_ANOTHER_SKILLS, lead)
            or re.search(_STAND_IN, path)
        ):
            continue
        is_own = match[1] or parent(path) in folders or path.startswith("references/")
        is_sample = not match[1] and text.fence_at(match.start()) and not path.startswith("scripts/")
        if is_own and not is_sample and not re.search(_NOT_A_CLAIM, before) and len(seen) <= MOST_FINDINGS:
            moved = by_name.get(basename(path).lower())
            hint = f' (did you mean "{moved}"?)' if moved else ""
            yield text.report(rules.DEAD_PATH, match.start(2), f'the skill has no "{path}"{hint}')


def check_case(skill: Skill, text: Text) -> Iterator[Diagnostic]:
    """`FORMS.md` for `forms.md` works on macOS and Windows, and on no other system."""
    names = {basename(path) for path in skill.sources}
    by_case = {name.lower(): name for name in names if name.endswith(".md") and name != ENTRY}
    seen = {ENTRY.encode(), *(name.encode(errors="replace") for name in names)}
    for match in matches(rb"[\w.-]+\.(?:md|MD)\b", text.content) if by_case else ():
        own = by_case.get(match[0].decode().lower())
        if own and match[0] not in seen and not re.search(rb"\]\([^\s)]*$", text.before(match.start())):
            seen.add(match[0])
            message = f'the skill has no "{match[0].decode()}" (did you mean "{own}"?)'
            yield text.report(rules.DEAD_PATH, match.start(), message)


def check_orphans(skill: Skill, texts: Mapping[str, Text]) -> Iterator[Diagnostic]:
    """`texts` are by path in the skill. Names are followed from SKILL.md, through each file that is named."""
    linked = {
        ref.path for refs in skill.content.links.values() for ref in refs.values() if ref.skill == skill.name
    }
    unlinked = [
        path
        for path in texts
        if path != ENTRY and path in skill.sources and linked.isdisjoint((path, *ancestors(path)))
    ]
    # Most are named plainly in SKILL.md, which is much cheaper to find than every way of naming a file.
    opening = texts[ENTRY].content[:_OPENING_BYTES]
    unlinked = [path for path in unlinked if basename(path).encode(errors="replace") not in opening]
    left = [path for path in unlinked if not re.search(_CONVENTIONAL, path)]
    left = [
        path for path in left if path != _BUNDLE_MANIFEST or b'"manifestVersion"' not in texts[path].content
    ]
    for start in range(0, len(left), _NAMES_IN_A_SET):
        for path in _unnamed(left[start : start + _NAMES_IN_A_SET], texts):
            yield rules.ORPHAN.at(join(skill.folder, path), f'nothing leads from {ENTRY} to "{path}"')


def _unnamed(paths: list[str], texts: Mapping[str, Text]) -> list[str]:
    names, left = pattern_set([_naming(path) for path in paths]), dict(enumerate(paths))
    pending = sorted(texts.keys() - set(paths), key=lambda path: path in (ENTRY, SIDECAR))
    while pending and left:
        text = texts[pending.pop()]
        found = None if text.is_binary else names.Match(text.content)
        pending += [left.pop(index) for index in found or () if index in left]
    return list(left.values())


def _naming(path: str) -> bytes:
    """A file's name, its name without the suffix, or one of its folders with no one file after it."""
    name = basename(path)
    stem = _literal(name.partition(".")[0])
    ways = [_literal(name), _literal(name.replace(" ", "%20"))]
    # A stem that is a plain word would be found in any prose, unless it is marked or imported.
    ways += (
        [stem + rb"\b"] if re.match(r"[^.]*[-_]", name) else [rb"(?:[`/.\"']|import |from )" + stem + rb"\b"]
    )
    for folder in (_literal(basename(folder)) for folder in ancestors(path)):
        ways += [rb"\b%s/(?:[\w-]*[*<{\[$]|[^\w.-]|\.?$|\.\s)" % folder, rb"[`\"'/]%s[`\"'\s]" % folder]
        ways += [rb"\b%s[*`]* (?:folder|director)" % folder]
    return b"(?i)" + b"|".join(dict.fromkeys(ways))


def _literal(name: str) -> bytes:
    return re.sub(rb"\W", lambda odd: rb"\x%02x" % odd[0][0], name.encode(errors="replace"))
