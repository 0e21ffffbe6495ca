version: 0.1.0
kind: meta
name: {en: Author a skill, zh-CN: 编写技能}
summary:
  en: Writes or rewrites one skill, and builds it.
  zh-CN: 新建或改写一个技能，并完成构建。
outcomes:
  - A skill that builds and passes lint
sideEffects: [filesystem-read, filesystem-write, shell-execution]
permissions:
  network: none
  filesystem: workspace-write
  shell: allowlisted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [create]
  risk: reversible-write
routing:
  confusableWith: [audit-skill]
  positiveTriggers:
    en: [create a skill for our deploy runbook, scaffold a new SKILL.md, split this skill in two]
    zh-CN: [新建一个技能, 把这个流程写成技能, 把这个技能拆分成两个, 让几个技能共用一份参考文件]
  negativeTriggers:
    en: [is this downloaded skill safe to install]
    zh-CN: [这个下载的技能安全吗]
