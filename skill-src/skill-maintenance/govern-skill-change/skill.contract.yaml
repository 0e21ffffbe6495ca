version: 0.1.0
kind: meta
name: {en: Govern a skill change, zh-CN: 治理技能变更}
summary:
  en: Prepares a skill change for a person's approval, or rolls one back.
  zh-CN: 为技能变更准备提案以供审批，或回滚变更。
outcomes:
  - A checked proposal that is ready for a decision
sideEffects: [filesystem-read, filesystem-write, shell-execution]
permissions:
  network: none
  filesystem: workspace-write
  shell: allowlisted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [govern]
  risk: reversible-write
routing:
  confusableWith: [release-readiness]
  positiveTriggers:
    en: [draft a proposal for this skill change, the skill now needs network access and must be approved, roll back the last skill promotion]
    zh-CN: [为这次技能改动起草提案, 技能扩大了权限需要审批, 回滚上一次技能变更]
  negativeTriggers:
    en: [write a business proposal]
    zh-CN: [写一份商业计划书]
