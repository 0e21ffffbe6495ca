version: 0.1.0
kind: meta
name: {en: Improve a skill, zh-CN: 优化技能}
summary:
  en: Edits a skill from its failing cases, and keeps only what scores better.
  zh-CN: 根据失败用例逐轮优化技能，只保留得分更高的版本。
outcomes:
  - One accepted edit, or a record of the rejected attempts
sideEffects: [filesystem-read, filesystem-write, shell-execution]
permissions:
  network: none
  filesystem: workspace-write
  shell: allowlisted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [analyze, verify]
  risk: reversible-write
routing:
  confusableWith: [evaluate-skill]
  positiveTriggers:
    en: [optimize this skill from its failures, keep tuning the skill until it scores better]
    zh-CN: [根据失败用例优化技能, 反复迭代技能直到得分提高]
  negativeTriggers:
    en: [optimize this slow function]
    zh-CN: [优化这段很慢的代码]
