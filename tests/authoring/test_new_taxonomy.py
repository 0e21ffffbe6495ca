import os
import random
import subprocess
from collections import Counter

from skillc.core.formats.markdown import find_links
from skillc.core.hosts.table import host_table

SUBJECTS = {
    "invoice": "ledger payment refund tax",
    "kubernetes": "cluster helm pod ingress",
    "recipe": "oven flour bake dough",
}


def drafted(lib):
    nodes = lib.run("new", "taxonomy", "--json").json["nodes"]
    lib.run("build")
    index = lib.json("build/index.json")["skills"]
    return nodes, {skill["name"]: skill["categories"] for skill in index if skill["kind"] == "atom"}


def test_a_flat_library_is_sorted_by_subject_with_ids_that_name_it(lib):
    chance = random.Random(1)
    for subject, words in SUBJECTS.items():
        for number in range(5):
            lib.skill(
                f"{len(subject)}-{number}",
                f"Use for {subject} work: {', '.join(chance.sample(words.split(), 2))}.",
            )
    draft = lib.run("new", "taxonomy", "--dry-run").out
    again = subprocess.run(
        ["skillc", "new", "taxonomy", "--dry-run"],
        cwd=lib.root,
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        text=True,
    )
    nodes, _ = drafted(lib)
    assert draft == again.stdout == lib.read("skill-src/taxonomy.yaml")
    assert {node["id"].split("-")[0]: node["skills"] for node in nodes} == {
        subject: [f"{len(subject)}-{number}" for number in range(5)] for subject in SUBJECTS
    }
    assert lib.run("new", "taxonomy", "--json", code=1).codes == ["E_SOURCE_EXISTS"]


def test_folders_and_contracts_come_first(lib):
    for place in (
        "ops/a",
        "ops/b",
        "ops/test/c",
        "ops/test/d",
        "Web Apps/test/e",
        "Web Apps/test/f",
        "ops/solo/g",
    ):
        lib.skill(place)
    lib.skill("h", contract={"taxonomy": {"primaryCategory": "stated", "secondaryCategories": ["also"]}})
    nodes, homes = drafted(lib)
    assert homes["a"] == homes["g"] == ["ops"] and homes["h"] == ["stated", "also"]
    parents = {node["id"]: node.get("parent") for node in nodes}
    assert (parents[homes["c"][0]], parents[homes["e"][0]]) == ("ops", "web-apps")


def test_descriptions_with_nothing_in_common_still_get_a_home(lib):
    for name, description in (("a", "的"), ("no", "整理发票和报销单"), ("123", "核对发票金额")):
        lib.skill(name, description)
    assert len(drafted(lib)[1]) == 3


def test_a_thousand_skills_fit_codex_and_links_lead_to_each(lib):
    chance = random.Random(2)
    words = ["".join(chance.choices("bdfgklmnprtvz", k=7)) for _ in range(1500)]
    for number in range(1000):
        topic = chance.randrange(70) * 12
        text = " ".join(chance.sample(words[topic : topic + 20], 9) + chance.sample(words, 22))
        lib.skill(f"{words[topic]}-{number}", text)
    lib.write("skillc.yaml", "targets: {agents: {listing: categories}}\n")
    nodes, homes = drafted(lib)
    assert max(Counter(home[0] for home in homes.values()).values()) <= 40
    assert len({node["id"] for node in nodes}) == len(nodes) > 50

    listed = sorted((lib / ".agents/skills").rglob("SKILL.md"))
    about = {skill["name"]: skill["description"] for skill in lib.json("build/index.json")["skills"]}
    entry = host_table()["codex"].catalog.entry
    flat, cost = (
        sum(len(entry.replace("{name}", name).replace("{description}", about[name])) for name in names)
        for names in (homes, [path.parent.name for path in listed])
    )
    assert cost <= 8000 and flat >= 25 * cost

    seen, pending = set(), list(listed)
    while pending:
        if (page := pending.pop()) not in seen:
            seen.add(page)
            pending += [(page.parent / link.destination).resolve() for link in find_links(page.read_bytes())]
    assert {page.parent.name for page in seen if page.name == "GUIDE.md"} >= set(homes)
