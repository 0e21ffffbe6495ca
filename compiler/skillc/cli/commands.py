"""Every command, grouped as `--help` shows them. A command's module is imported only when it runs."""

# Name, then "module:function" in this package, then one line of help.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Start here": {
        "init": ("author.init:init", "Set up skillc for the skills that are here, or start a library."),
        "build": ("core.build:build", "Generate the outputs from the sources."),
        "watch": ("core.watch:watch", "Build on every save."),
        "check": ("core.check:check", "Fail if something is broken, or the outputs are out of date."),
        "lint": ("author.lint:lint", "Find mistakes and risks in skills."),
    },
    "Edit": {
        "new": ("author.new:new", "Create a skill, plugin, command or subagent."),
        "import": ("author.importing:import_skills", "Copy skills in from a folder, Git URL or zip."),
        "rename": ("author.editing:rename", "Rename a skill everywhere it is mentioned."),
        "bump": ("author.editing:bump", "Raise the version of each plugin and skill that changed."),
        "diff": ("govern.diff:diff", "Show which skills a commit or range changed."),
        "adopt": ("author.editing:adopt", "Move a hand edit in an output back to its source."),
        "explain": ("author.lint_explain:explain", "Explain a diagnostic code, such as W_ORPHAN."),
        "clean": ("core.build:clean", "Remove what was generated."),
    },
    "Explore": {
        "list": ("explore.listing:list_skills", "List the skills."),
        "graph": ("explore.graph:graph", "Show how skills relate."),
        "hosts": ("explore.hosts:hosts", "Show what each agent host does with each skill."),
        "route": ("explore.route:route", "Rank the skills for a request, and say why."),
        "site": ("explore.site:site", "Generate a static catalog site."),
        "mcp": ("explore.mcp:mcp", "Serve the library to agents over MCP."),
    },
    "Share and install": {
        "package": ("ship.package:package", "Make reproducible bundles."),
        "publish": ("ship.publish:publish", "Publish to a Git remote."),
        "install": ("ship.install:install", "Install skills for your agent hosts."),
        "update": ("ship.install:update", "Update installed skills."),
        "uninstall": ("ship.install:uninstall", "Remove installed skills."),
        "verify": ("ship.package:verify", "Check a bundle or an installed skill."),
    },
    "Measure and improve": {
        "eval": ("evaluate.group:evaluate", "Measure routing, triggers, tasks, effect or scripts."),
        "gate": ("evaluate.gate:gate", "Fail if an evaluation is below its minimum or its baseline."),
        "harness": ("evaluate.harness:harness", "See which agent hosts can run evaluations."),
        "improve": ("author.improve:improve", "Have an agent edit a skill, and keep what measures better."),
        "distill": ("author.distill:distill", "Draft a skill from successful runs."),
    },
    "Optional: review, packs, services and catalogs": {
        "proposal": ("govern.proposal:proposal", "Draft, check and approve a change that needs review."),
        "security": ("evaluate.security:security", "Start and check a security review of a skill."),
        "knowledge": ("explore.knowledge:knowledge", "Search the lessons that maintainers have recorded."),
        "compose": ("explore.compose:compose", "Recommend a pack for a request."),
        "state": ("explore.state:state", "Keep a pack's state between stages."),
        "service": ("explore.service:service", "List and run the commands of service trees."),
        "diagram": ("ship.diagram:diagram", "Show or replace a published skill's diagram."),
        "catalog": ("explore.catalog:catalog", "Search upstream skills and find duplicates."),
    },
}
