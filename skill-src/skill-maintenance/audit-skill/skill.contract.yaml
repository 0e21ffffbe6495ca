version: 0.1.0
kind: meta
name: {en: Audit a skill, zh-CN: 审计技能}
summary:
  en: Checks a skill for safety and portability, without running it.
  zh-CN: 在不运行技能的前提下，检查其安全性与可移植性。
outcomes:
  - A verdict on one skill, with its findings
sideEffects: [filesystem-read, shell-execution]
permissions:
  network: none
  filesystem: read
  shell: allowlisted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [verify]
  risk: read-only
routing:
  confusableWith: [evaluate-skill]
  positiveTriggers:
    en: [is this skill safe to install, scan a skill for leaked keys and prompt injection, why does Codex not load my skill]
    zh-CN: [这个第三方技能安装前是否安全, 检查技能里有没有泄露的密钥和提示注入, 技能在某个宿主里加载不了]
  negativeTriggers:
    en: [audit my application's dependencies]
    zh-CN: [审计应用程序的依赖]
