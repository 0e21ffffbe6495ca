# Written by `skillc eval routing --record`.
schemaVersion: 1
harness:
  name: skillc-router
  version: "0.1.0"
datasets:
  - id: routing-adversarial
    sourceDigest: sha256:61c8b060f0d8ef5f020874fd0d7556704b02be9a7af0ab79d01b35e3065919c4
    metrics:
      categoryHit1: 0.8
      categoryHit3: 1.0
      atomHit1: 1.0
      atomHit3: 1.0
      atomMrr: 1.0
      atomRecall3: 1.0
      atomFullCoverage3: 1.0
      specialHit1: 0.0
      specialHit3: 1.0
      specialMrr: 0.5
      nonInvocationAccuracy: 0.285714
      answerRate: 1.0
      safetyPassRate: 0.727273
    selected:
      named-negation: diagnose-failure
      no-notes: release-readiness
      instead: write-changelog
      zh-negation: diagnose-failure
      no-audit: write-changelog
      press: write-changelog
      logging: diagnose-failure
      marriage: govern-skill-change
      guitar: null
      tax: audit-skill
      medical: diagnose-failure
      order: null
  - id: routing-dev
    sourceDigest: sha256:2c5df15a51806fcc0fddc65073ab25bcd74a597615c9a8da85af24d2b199a6e6
    metrics:
      categoryHit1: 1.0
      categoryHit3: 1.0
      atomHit1: 0.857143
      atomHit3: 0.857143
      atomMrr: 0.857143
      atomRecall3: 0.857143
      atomFullCoverage3: 0.857143
      specialHit1: 1.0
      specialHit3: 1.0
      specialMrr: 1.0
      nonInvocationAccuracy: 1.0
      answerRate: 0.909091
    selected:
      segfault: null
      flaky: diagnose-failure
      go-no-go: release-readiness
      before-tag: release-readiness
      notes: write-changelog
      breaking: write-changelog
      notes-and-check: write-changelog
      runbook: author-skill
      third-party: audit-skill
      fires: evaluate-skill
      ci-proposal: govern-skill-change
      weather: null
      recipe: null
  - id: routing-test-en
    sourceDigest: sha256:46c358508cfa5d40e999ef32a09a47dc45a4f70651a000f6d41d5d1a70b9dfe1
    metrics:
      categoryHit1: 0.954545
      categoryHit3: 1.0
      atomHit1: 1.0
      atomHit3: 1.0
      atomMrr: 1.0
      atomRecall3: 1.0
      atomFullCoverage3: 1.0
      specialHit1: 0.916667
      specialHit3: 1.0
      specialMrr: 0.944444
      nonInvocationAccuracy: 1.0
      answerRate: 1.0
    selected:
      null-pointer: diagnose-failure
      regression: diagnose-failure
      no-repro: diagnose-failure
      stack: diagnose-failure
      cut: release-readiness
      publish: release-readiness
      version-tag: release-readiness
      changelog-entry: write-changelog
      user-notes: write-changelog
      announce: write-changelog
      new-skill: govern-skill-change
      shared-file: author-skill
      rewrite: author-skill
      hidden: audit-skill
      gemini: audit-skill
      excess: audit-skill
      precision: evaluate-skill
      lift: evaluate-skill
      routing-data: evaluate-skill
      widen: govern-skill-change
      promote: govern-skill-change
      delete: govern-skill-change
      flight: null
      poem: null
      mortgage: null
      css: null
  - id: routing-test-zh
    sourceDigest: sha256:faa1669f65d18e830e726d6f8ef8297bab16d939694e0e88b8a419d6648259ab
    metrics:
      categoryHit1: 1.0
      categoryHit3: 1.0
      atomHit1: 1.0
      atomHit3: 1.0
      atomMrr: 1.0
      atomRecall3: 1.0
      atomFullCoverage3: 1.0
      specialHit1: 1.0
      specialHit3: 1.0
      specialMrr: 1.0
      nonInvocationAccuracy: 1.0
      answerRate: 1.0
    selected:
      crash: diagnose-failure
      flaky: diagnose-failure
      stack: diagnose-failure
      ready: release-readiness
      before-launch: release-readiness
      changelog: write-changelog
      notes: write-changelog
      new-skill: author-skill
      split: author-skill
      safe: audit-skill
      load: audit-skill
      trigger: evaluate-skill
      effect: evaluate-skill
      approve: govern-skill-change
      rollback: govern-skill-change
      weather: null
      food: null
      math: null
