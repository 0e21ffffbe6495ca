description: Held-out English requests.
split: test
locale: en
labelledBy: model
examples:
  - id: null-pointer
    prompt: "NullPointerException in the checkout service since Tuesday, find out what causes it"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: regression
    prompt: "search used to work and has regressed, which change is to blame?"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: no-repro
    prompt: "a bug that does not reproduce on my laptop"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: stack
    prompt: "here is a stack trace from production, what went wrong?"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: cut
    prompt: "can we cut 0.9 today, or is anything blocking?"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: publish
    prompt: "I am about to publish the package, is the repository ready?"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: version-tag
    prompt: "make sure the version, tag and tests are in order before shipping"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: changelog-entry
    prompt: "CHANGELOG.md needs an entry for 5.0"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: user-notes
    prompt: "turn the Git history of this sprint into notes that users can read"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: announce
    prompt: "release notes for 1.7, please"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: new-skill
    prompt: "I want a new skill that reviews database migrations"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: shared-file
    prompt: "three skills paste the same style guide, make them share one file"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: rewrite
    prompt: "rewrite this SKILL.md, it has grown too long"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: hidden
    prompt: "does this skill contain hidden instructions or secrets?"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: gemini
    prompt: "Gemini fails to load one of our skills"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: excess
    prompt: "check whether this skill asks for more permissions than it uses before we install it"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: precision
    prompt: "what is the trigger precision and recall of the pdf skill?"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: lift
    prompt: "does this skill really improve the tasks? measure the lift"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: routing-data
    prompt: "add a routing dataset and see where the requests go"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: widen
    prompt: "I widened the shell permission of a skill, how do I get it through review?"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: promote
    prompt: "promote the approved skill change"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: delete
    prompt: "we deleted a skill and CI wants an approval"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: flight
    prompt: "book me a flight to Osaka"
    expectedAtoms: []
  - id: poem
    prompt: "a short poem about autumn"
    expectedAtoms: []
  - id: mortgage
    prompt: "how much is the monthly payment on a 30-year mortgage?"
    expectedAtoms: []
  - id: css
    prompt: "centre this div with flexbox"
    expectedAtoms: []
