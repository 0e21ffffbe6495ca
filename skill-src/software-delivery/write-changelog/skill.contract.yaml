version: 0.1.0
kind: atom
name: {en: Write a changelog, zh-CN: 编写变更日志}
summary:
  en: Turns the commits since the last release into notes for users.
  zh-CN: 把上次发布以来的提交整理成面向用户的更新说明。
outcomes:
  - The changelog entry for one version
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
  confusableWith: [release-readiness]
  positiveTriggers:
    en: [draft the release notes, what changed since the last tag, update the changelog]
    zh-CN: [写这个版本的更新日志, 总结上个标签以来的提交, 整理发布说明和不兼容变更]
  negativeTriggers:
    en: [change the log level]
    zh-CN: [修改日志级别]
