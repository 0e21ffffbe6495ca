version: 0.1.0
name: {en: Prepare a release, zh-CN: 准备发布}
description:
  en: Writes the changelog for a version and then checks that it is ready. Use when asked to prepare a release from start to finish.
  zh-CN: 先编写版本的变更日志，再检查是否可以发布。
atoms: [write-changelog, release-readiness]
ordering:
  - {before: write-changelog, after: release-readiness}
