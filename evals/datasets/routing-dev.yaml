description: Requests to try descriptions on while writing them.
split: dev
locale: en
labelledBy: model
examples:
  - id: segfault
    prompt: "the worker segfaults on startup and I have no idea why"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: flaky
    prompt: "one test is flaky on the Linux runner"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: go-no-go
    prompt: "give me a go or no-go for version 3.1"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: before-tag
    prompt: "check the repo before I tag"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: notes
    prompt: "summarise the commits since v1.4 for our users"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: breaking
    prompt: "list the breaking changes in this version"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: notes-and-check
    prompt: "write the changelog for 2.2 and check whether we can ship it"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog, release-readiness]
  - id: runbook
    prompt: "turn this on-call runbook into a skill"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: third-party
    prompt: "I found a skill on a forum, check it for malicious instructions"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: fires
    prompt: "this skill fires on requests that have nothing to do with it"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: ci-proposal
    prompt: "proposal check is red on my pull request"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: weather
    prompt: "will it rain in Lisbon tomorrow"
    expectedAtoms: []
  - id: recipe
    prompt: "a quick recipe for lentil soup"
    expectedAtoms: []
