status: active
confidence: hypothesis
summary: A skill's name has to attract the right requests without its description.
problem: A skill with a good description and a vague name may never be chosen in some hosts.
rootCause: Codex 0.177.4 sends only names and paths by default, and other hosts drop descriptions once their catalog is over budget.
response: Name a skill for its outcome, in the words that users type, and check the catalog cost with `skillc hosts`.
scope:
  skills: [author-skill]
  harnesses: [codex]
evidence:
  - kind: task-run
    ref: codex debug prompt-input
    note: Shows what the model is sent. The effect on how often a model picks a skill has not been measured.
createdAt: 2027-01-02
