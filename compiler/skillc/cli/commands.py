"""Every command, grouped as `--help` shows them. A command's module is imported only when it runs."""

# Name, then "module:function" in this package, then one line of help.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Compile": {
        "build": ("core.build:build", "Generate the outputs from the sources."),
        "check": ("core.check:check", "Fail if the outputs have drifted from the sources."),
        "watch": ("core.watch:watch", "Build on every save."),
        "clean": ("core.build:clean", "Remove what was generated."),
    },
    "Author": {
        "init": ("author.init:init", "Adopt the skills that are here, or start a library."),
        "new": ("author.new:new", "Scaffold a skill, plugin, command, subagent or record."),
        "import": ("author.importing:import_skills", "Adopt skills from a folder, Git URL or zip."),
        "lint": ("author.lint:lint", "Find mistakes and risks in skills."),
        "explain": ("author.lint_explain:explain", "Say what a diagnostic code means."),
        "adopt": ("author.editing:adopt", "Move a hand edit in an output back to its source."),
        "rename": ("author.editing:rename", "Rename a skill everywhere it is mentioned."),
        "bump": ("author.editing:bump", "Raise the version of each plugin and skill that changed."),
        "improve": ("author.improve:improve", "Have an agent edit a skill, and keep what measures better."),
        "distill": ("author.distill:distill", "Draft a skill from successful runs."),
    },
    "Explore": {
        "list": ("explore.listing:list_skills", "List the skills."),
        "graph": ("explore.graph:graph", "Show how skills relate."),
        "hosts": ("explore.hosts:hosts", "Show what each agent host does with each skill."),
        "site": ("explore.site:site", "Generate a static catalog site."),
        "mcp": ("explore.mcp:mcp", "Serve the library to agents over MCP."),
        "route": ("explore.route:route", "Rank the skills for a request, and say why."),
        "compose": ("explore.compose:compose", "Recommend a pack for a request."),
        "knowledge": ("explore.knowledge:knowledge", "Search the lessons in knowledge/patterns/."),
        "state": ("explore.state:state", "Keep a pack's state between stages."),
        "service": ("explore.service:service", "List and run the commands of service trees."),
        "catalog": ("explore.catalog:catalog", "Search upstream skills and find duplicates."),
    },
    "Evaluate": {
        "eval": ("evaluate.group:evaluate", "Measure routing, triggers, tasks, effect or scripts."),
        "harness": ("evaluate.harness:harness", "See which agent hosts can run evaluations."),
        "gate": ("evaluate.gate:gate", "Fail if an evaluation is below its minimum or its baseline."),
        "security": ("evaluate.security:security", "Scaffold and check lifecycle reviews."),
    },
    "Govern": {
        "diff": ("govern.diff:diff", "Show which skills a commit or range changed."),
        "proposal": ("govern.proposal:proposal", "Draft, check and decide proposals."),
    },
    "Ship": {
        "package": ("ship.package:package", "Make reproducible bundles."),
        "verify": ("ship.package:verify", "Check a bundle or an installed skill."),
        "publish": ("ship.publish:publish", "Publish to a Git remote."),
        "diagram": ("ship.diagram:diagram", "Show or replace a published skill's diagram."),
        "install": ("ship.install:install", "Install skills for your agent hosts."),
        "update": ("ship.install:update", "Update installed skills."),
        "uninstall": ("ship.install:uninstall", "Remove installed skills."),
    },
}
