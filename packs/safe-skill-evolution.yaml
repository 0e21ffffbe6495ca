version: 0.1.0
name: {en: Safe skill evolution, zh-CN: 安全演进技能}
description:
  en: Takes a skill change all the way from a draft through audit and evaluation to a proposal. Use when asked to improve a skill end to end and get it ready to merge.
  zh-CN: 从起草、审计、评测到提案，完整地推进一次技能变更。
specialSkills: [author-skill, audit-skill, evaluate-skill, govern-skill-change]
ordering:
  - {before: author-skill, after: audit-skill}
  - {before: author-skill, after: evaluate-skill}
  - {before: audit-skill, after: govern-skill-change}
  - {before: evaluate-skill, after: govern-skill-change}
runtimeState:
  stateSchema: packs/runtime/safe-skill-evolution.schema.json
  initialState: packs/runtime/safe-skill-evolution.initial.json
  patchSemantics: json-merge-patch
  historyPolicy: external-audit-log
