"""What can stop a skill on its way from a library to a host."""

from skillc.base.diagnostics import rule

_GET_ANOTHER = "Get an undamaged copy. If it is installed, `skillc install --frozen --force` restores it."

BUNDLE_MANIFEST = rule(
    "E_BUNDLE_MANIFEST",
    "A bundle's assets/manifest.json is missing, malformed, of another version, or lists an unsafe path.",
    "Make the bundle again with `skillc package`.",
)
BUNDLE_UNSAFE = rule(
    "E_BUNDLE_UNSAFE",
    "A bundle holds a symlink, device or pipe, so none of its files was read.",
    "Get a copy that has only regular files.",
)
BUNDLE_MISSING = rule("E_BUNDLE_MISSING", "A file that the manifest lists is not there.", _GET_ANOTHER)
BUNDLE_EXTRA = rule("E_BUNDLE_EXTRA", "A file is there that the manifest does not list.", _GET_ANOTHER)
BUNDLE_ALTERED = rule("E_BUNDLE_ALTERED", "A file's digest is not the one in the manifest.", _GET_ANOTHER)
BUNDLE_MODE = rule("E_BUNDLE_MODE", "A file has gained or lost its executable bit.", _GET_ANOTHER)
BUNDLE_CACHE = rule(
    "W_BUNDLE_CACHE",
    "A bundle holds a cache that Python or a file browser left. It is not checked, and never installed.",
    "Delete it.",
)
NOT_VERIFIED = rule(
    "W_NOT_VERIFIED",
    "A skill in a folder of bundles has no manifest, so nothing says what it should hold.",
    "For a library's own outputs, use `skillc check`.",
)
MANIFEST_TAKEN = rule(
    "E_MANIFEST_TAKEN",
    "A skill has a file of its own where a bundle keeps its manifest, assets/manifest.json.",
    "Give the file another name.",
)
LINK_NOT_BUNDLED = rule(
    "W_LINK_NOT_BUNDLED",
    "A link leads to something that the bundle does not hold, so it is dead when the skill is alone.",
    "Move what the skill needs into it or skill-src/_shared/, or ship the two skills in a pack.",
)
UPLOAD = rule(
    "E_UPLOAD",
    "A skill breaks a rule of claude.ai and the Skills API, or of the `.well-known` index.",
    "Change the skill, or leave it out with --exclude.",
)
UPLOAD_DOUBT = rule(
    "W_UPLOAD",
    "claude.ai or an installer would reject a zip or index entry, so it was left out; or they may reject it.",
    "Change the skill, or choose only the formats that you need, such as `--format folder`.",
)

NOT_COMMITTED = rule(
    "E_NOT_COMMITTED",
    "Publishing needs a clean working tree, so that everything published is in a commit.",
    "Commit, stash or remove it, or add it to .gitignore.",
)
NOT_BUILT_YET = rule(
    "E_OUTPUTS_STALE", "Publishing needs current outputs.", "Run `skillc build`, and commit the result."
)
GATE_FAILS = rule(
    "E_GATE_FAILS", "Publishing needs the library's gate to pass.", "Run `skillc gate` to see each failure."
)
VERSION = rule(
    "E_VERSION",
    "A skill's version is not one that a registry can order.",
    "Write it as 1.2.0, or remove it to use the library's version.",
)
VERSION_TAKEN = rule(
    "E_VERSION_TAKEN",
    "This version is already published with other content, and a published version never changes.",
    "Raise the version with `skillc bump`, then build and commit.",
)
WARNINGS_UNCONFIRMED = rule(
    "E_WARNINGS_UNCONFIRMED",
    "The skills to publish have warnings.",
    "Fix them, or publish the skills as they are with --confirm-warnings.",
)
NO_DIAGRAM = rule(
    "E_NO_DIAGRAM",
    "The library requires a diagram of each skill that it publishes, or a published version has none.",
    "Write a Mermaid flowchart of what the skill does in diagram.mmd, beside its SKILL.md.",
)
DIAGRAM_CONFLICT = rule(
    "E_DIAGRAM_CONFLICT",
    "A published diagram has changed since the revision that was read.",
    "Read it again with `skillc diagram show`, and give the revision that it prints.",
)
REGISTRY = rule(
    "E_REGISTRY",
    "A release in a registry is malformed, is not what its record says, or has changed since its install.",
    "Tell whoever maintains the registry; `git log` on that path shows who changed it.",
)

NO_SKILLS = rule(
    "E_NO_SKILLS",
    "There is no skill to package, publish or install.",
    "Name a library, a bundle, a registry, or a repository that has folders with a SKILL.md in each.",
)
SKILL_SKIPPED = rule(
    "W_SKILL_SKIPPED",
    "A skill was not installed, because no host could load it or its files could not be fetched.",
    "Tell its author. To install the other skills without this warning, add --exclude NAME.",
)
FILE_LEFT_OUT = rule(
    "W_FILE_LEFT_OUT",
    "A file of a skill was left out, such as a symlink out of the source or into an internal skill.",
    "Tell its author, if the skill needs it.",
)
RESERVED_NAME = rule(
    "E_RESERVED_NAME",
    "A host keeps this name for itself, or this project's own library builds a skill of this name.",
    "Leave the skill out with --exclude, or install it with --user.",
)
HOST_LACKS = rule(
    "E_HOST_LACKS",
    "A skill requires a capability that one of the chosen hosts lacks.",
    "Choose hosts that have it with --host, or leave the skill out with --exclude.",
)
NOT_ACCEPTED = rule(
    "E_NOT_ACCEPTED",
    "A skill has a safety error, new permissions or a different source, and you have not accepted that.",
    "If you accept it, run the command again with --yes. In a terminal, skillc asks instead.",
)
LOCK = rule(
    "E_LOCK",
    "The lock file is malformed, of a later version, or names a place that is no host's skill folder.",
    "Restore it from Git. After a merge conflict, keep either side and run `skillc install` again.",
)
NOT_AS_LOCKED = rule(
    "E_NOT_AS_LOCKED",
    "A source no longer has the files that the lock file pins.",
    "Restore the source, use the skillc version that wrote the lock, or move on with `skillc update`.",
)
EDIT_KEPT = rule(
    "W_EDIT_KEPT",
    "A file was edited here and has also changed in its source. The edit was kept.",
    "To take the source's version, run again with --force, which saves a copy of yours.",
)
SOURCE_LOST = rule(
    "W_SOURCE_LOST",
    "An installed skill is no longer in its source. It was left as it is.",
    "Remove it with `skillc uninstall`.",
)
DECRYPTED = rule(
    "W_DECRYPTED",
    "A bundle holds a file that Git stores through a filter, as git-crypt does. Git is told to ignore it.",
    "Give the bundle only to those who may read that file.",
)
NOT_CARRIED = rule(
    "W_NOT_CARRIED",
    "A skill or one of its scripts uses a file outside its folder, which could not safely come with it.",
    "Copy the file to where the skill looks for it, or ask the author to move it into the skill.",
)
NOT_LOCKED = rule(
    "W_NOT_LOCKED",
    "A host's folder has a skill with skillc's manifest, and the lock file does not list it.",
    "If you no longer want it, delete it. To have skillc manage it, move it away and install it again.",
)
NEEDS_PLUGIN = rule(
    "W_NEEDS_PLUGIN",
    "A skill uses a program, server or folder that it has only when its whole plugin is installed.",
    "Install the plugin in the host instead.",
)
NEEDS_SKILL = rule(
    "W_NEEDS_SKILL",
    "A skill names a file of another skill, which is not installed beside it from the same source.",
    "Install that skill too.",
)
COMPONENTS_NOT_PLACED = rule(
    "W_COMPONENTS_NOT_PLACED",
    "A host gets a plugin's skills alone, since skillc does not know where its other components go.",
    "Install the plugin in a project, or let the host install a folder from `skillc package --host`.",
)
SKILLS_ONLY = rule(
    "W_SKILLS_ONLY",
    "A source has a plugin with commands, subagents, hooks or servers, and only skills were asked for.",
    "To install those too, add `--plugin NAME`, or `--plugin '*'`.",
    note=True,
)
