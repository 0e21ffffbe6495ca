"""Every command, grouped as `--help` shows them. A command's module is imported only when it runs."""

# Name, then "module:function" in this package, then one line of help.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Compile": {
        "build": ("build:build", "Generate the outputs from the sources."),
        "check": ("check:check", "Fail if the outputs have drifted from the sources."),
        "watch": ("watch:watch", "Build on every save."),
        "clean": ("build:clean", "Remove what was generated."),
    },
    "Author": {
        "init": ("init:init", "Start a library here."),
        "new": ("new:new", "Scaffold a skill, category, pack, pattern or taxonomy."),
        "import": ("importing:import_skills", "Adopt skills from a folder, Git URL or zip."),
        "lint": ("lint:lint", "Find mistakes and risks in skills."),
        "explain": ("lint_explain:explain", "Say what a diagnostic code means."),
        "adopt": ("editing:adopt", "Carry a hand edit in an output back to its source."),
        "rename": ("editing:rename", "Rename a skill everywhere it is mentioned."),
        "bump": ("editing:bump", "Raise the version of each skill that changed."),
        "distill": ("distill:distill", "Draft a skill from successful runs."),
    },
    "Explore": {
        "list": ("listing:list_skills", "List the skills."),
        "graph": ("graph:graph", "Show how skills relate."),
        "hosts": ("hosts:hosts", "Show what each agent host does with each skill."),
        "site": ("site:site", "Generate a static catalog site."),
        "route": ("route:route", "Rank the skills for a request, and say why."),
        "compose": ("compose:compose", "Recommend a pack for a request."),
        "knowledge": ("knowledge:knowledge", "Find what the library has learned."),
        "state": ("state:state", "Keep a pack's state between stages."),
        "service": ("service:service", "List and run the commands of service trees."),
        "catalog": ("catalog:catalog", "Search upstream skills and find duplicates."),
    },
    "Evaluate": {
        "eval": ("evaluate:evaluate", "Measure routing, triggers, tasks, effect or scripts."),
        "harness": ("harness:harness", "See which agent hosts can run evaluations."),
        "gate": ("gate:gate", "Hold the measurements to their floors and baselines."),
        "security": ("security:security", "Scaffold and check lifecycle reviews."),
    },
    "Govern": {
        "diff": ("diff:diff", "Tell a Git change in terms of skills."),
        "proposal": ("proposal:proposal", "Draft, check and decide proposals."),
    },
    "Ship": {
        "package": ("package:package", "Make reproducible bundles."),
        "verify": ("package:verify", "Check a bundle or an installed skill."),
        "publish": ("publish:publish", "Publish to a Git remote."),
        "diagram": ("diagram:diagram", "Show or replace a published skill's diagram."),
        "install": ("install:install", "Install skills for your agent hosts."),
        "update": ("install:update", "Update installed skills."),
        "uninstall": ("install:uninstall", "Remove installed skills."),
    },
}
