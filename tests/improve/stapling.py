"""A skill whose description misses what its users ask for."""

import json

OLD = "Merges several PDF documents into one file."
BETTER = f"{OLD} Use it to staple scanned booklets together."
ENTRY = "skill-src/pdf-merge/SKILL.md"
THINGS = ("taxes", "grandma", "school", "lawyers", "choir", "landlord", "museum", "dentist", "bakery")
PROMPTS = [f"staple the scanned booklets for {thing}" for thing in THINGS]


def entry(description=OLD, body="Do the work.\n", front=""):
    return {"SKILL.md": f"---\nname: pdf-merge\ndescription: {json.dumps(description)}\n{front}---\n{body}"}
