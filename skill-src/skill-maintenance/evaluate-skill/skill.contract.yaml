version: 0.1.0
kind: meta
name: {en: Evaluate a skill, zh-CN: 评测技能}
summary:
  en: Measures a skill's triggering and its lift on tasks.
  zh-CN: 评测技能的触发准确率，以及它对任务效果的提升。
outcomes:
  - Measurements of one skill, with counts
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
  confusableWith: [audit-skill]
  positiveTriggers:
    en: [my skill never triggers, compare results with and without the skill, did the new description hurt routing]
    zh-CN: [技能总是不触发或误触发, 对比有技能和没有技能的效果, 改了描述之后路由有没有变差]
  negativeTriggers:
    en: [benchmark this database query]
    zh-CN: [测试数据库查询的性能]
