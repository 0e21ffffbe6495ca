version: 0.1.0
kind: atom
name: {en: Release readiness, zh-CN: 发布就绪检查}
summary:
  en: Gives a go or no-go for a release, with the blockers.
  zh-CN: 判断一个版本是否可以发布，并列出阻塞项。
outcomes:
  - A go or no-go for one version
sideEffects: [filesystem-read, filesystem-write, shell-execution]
permissions:
  network: none
  filesystem: workspace-write
  shell: unrestricted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [verify]
  risk: reversible-write
routing:
  confusableWith: [write-changelog]
  positiveTriggers:
    en: [are we ready to ship 2.0, run the pre-release checks, what blocks this release]
    zh-CN: [这个版本可以发布了吗, 做一次上线前检查, 还有什么阻塞发版]
  negativeTriggers:
    en: [write a press release]
    zh-CN: [写一篇新闻发布稿]
capabilities:
  required: [scripts]
