"""A plugin's skills, in a host's folder."""

import posixpath

from skillc.base.paths import ENTRY, join, parent
from skillc.base.text import shorten
from skillc.core.emit.projection import Built
from skillc.core.formats.markdown import as_destination, find_links, split_destination
from skillc.core.hosts import rules
from skillc.core.hosts.translation.authority import limits_of
from skillc.core.hosts.translation.contents import Contents
from skillc.core.hosts.translation.documents import as_hint
from skillc.core.hosts.translation.model import SKILL, Job, Notes
from skillc.core.hosts.translation.prompts import with_root
from skillc.core.source.model import Component, Record
from skillc.core.source.tracked import relinked
from skillc.core.trees.tree import File


def judge_skills(job: Job, contents: Contents) -> dict[str, Notes]:
    """By name, the skills that this host cannot take as they are."""
    found = {}
    for skill in contents.skills:
        front = skill.content_for("plugin").frontmatter
        limits, repairs = limits_of(job, front), _repairs(job, front)
        if not limits and not repairs:
            continue
        component = Component(SKILL, skill.name.rpartition(":")[2], skill.entry, "", front)
        notes = found[skill.name] = job.notes(component, front if limits else {})
        for reason in limits.values():
            notes.widens(reason)
        if "description" in repairs:
            notes.degraded("its description is cut to the length that the host accepts")
        elif repairs:
            notes.adapted("its frontmatter is rewritten, since the host would drop the skill")
    return found


def report_skill_limits(job: Job, contents: Contents) -> None:
    """For skills that are installed in a folder that several hosts read."""
    if job.allow_wider or job.host.id == "claude-code":
        return
    for skill in contents.skills:
        for key in limits_of(job, skill.frontmatter):
            message = f"hosts other than Claude Code run the skill {skill.name} without its `{key}`"
            job.diagnostics.append(rules.LIMIT_NOT_KEPT.at(skill.entry, message, skill.lines.get(key, 1)))


def add_skills(job: Job, contents: Contents, judged: dict[str, Notes]) -> bool:
    """Returns whether any file differs from what the plugin has in `skills/`."""
    left_out = tuple(name for name, notes in judged.items() if notes.is_left_out)
    for name in left_out:
        job.record(judged[name])
    projection = contents.projection(job.is_plugin and bool(job.form.get("namespaces")), left_out)
    job.diagnostics += projection.diagnostics
    differs = bool(left_out)
    for name, built in projection.skills.items():
        folder = f"{job.skills_folder}/{built.place.folder}"
        job.take(SKILL, built.place.folder)
        job.skill_folders.append(folder)
        changed = _changed_files(job, contents, built, folder)
        if notes := judged.get(name):
            if repairs := _repairs(job, notes.component.data) | notes.overrides:
                changed[ENTRY] = _repaired(job, changed.get(ENTRY, built.files[ENTRY]), repairs)
            job.record(notes, f"{folder}/{ENTRY}", built.place.folder)
        job.files |= {f"{folder}/{path}": file for path, file in (built.files | changed).items()}
        if built.skill and job.library.settings.in_place:
            is_there = built.skill.folder == join(job.plugin.folder, f"skills/{built.place.folder}")
            differs |= not is_there or built.files is not built.skill.content.files
        differs |= bool(changed) or (job.library.settings.in_place and not built.skill)
    return differs


def _repairs(job: Job, front: Record) -> Record:
    """New values for the keys over which a strict host drops a skill. None removes a key."""
    if not (form := job.form.get("skills")):
        return {}
    repairs: Record = {key: None for key, value in front.items() if value is None}
    if isinstance(front.get("argument-hint"), list):
        repairs["argument-hint"] = as_hint(front["argument-hint"])
    if len(description := str(front.get("description"))) > form["longestDescription"]:
        repairs["description"] = shorten(description, form["longestDescription"])
    return repairs


def _repaired(job: Job, entry: File, repairs: Record) -> File:
    from skillc.core.formats.editing import REMOVE, Edits, edit_frontmatter

    edits: Edits = {(key,): REMOVE if value is None else value for key, value in repairs.items()}
    entry.mark_read()
    content = edit_frontmatter(job.tree.content(entry), edits, entry.source)
    return File.of(content, entry.source, entry.executable)


def _changed_files(job: Job, contents: Contents, built: Built, folder: str) -> dict[str, File]:
    changed, skill = {}, built.skill
    if skill is None:
        return {}
    is_moved = skill.content.uses and parent(skill.folder) != join(job.plugin.folder, "skills")
    is_moved = is_moved or (skill.content.uses and job.skills_folder != join(job.own_folder, "skills"))
    for path, file in built.files.items():
        source = join(skill.folder, path)
        if (
            is_moved
            and path.endswith(".md")
            and (links := _moved_links(job, file, source, f"{folder}/{path}", skill.content.uses))
        ):
            file = changed[path] = relinked(job.tree, file, links, path)
        if source in contents.references:
            file.mark_read()
            text = job.tree.content(file).decode(errors="surrogateescape")
            content = with_root(job, text, folder).encode(errors="surrogateescape")
            changed[path] = File.of(content, file.source, file.executable)
    return changed


def _moved_links(job: Job, file: File, source: str, path: str, uses: tuple[str, ...]) -> dict[str, str]:
    """The links to the plugin's own files, from where the skill now is."""
    links = {}
    for link in find_links(job.tree.content(file)):
        written, suffix = split_destination(link.destination)
        target = posixpath.normpath(join(parent(source), written))
        if written and target in uses:
            there = join(job.own_folder, target[len(job.plugin.folder) :].lstrip("/"))
            links[link.destination] = (
                as_destination(posixpath.relpath(f"/{there}", f"/{parent(path)}")) + suffix
            )
    return links
