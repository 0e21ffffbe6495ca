version: 0.1.0
kind: atom
name: {en: Diagnose a failure, zh-CN: 故障诊断}
summary:
  en: Finds and confirms the cause of a bug or failing test.
  zh-CN: 定位并确认缺陷、崩溃或测试失败的根本原因。
outcomes:
  - The confirmed cause of one failure
sideEffects: [filesystem-read, filesystem-write, shell-execution]
permissions:
  network: none
  filesystem: workspace-write
  shell: unrestricted
  secrets: none
  externalCommunication: none
taxonomy:
  lifecycle: [analyze]
  risk: reversible-write
routing:
  confusableWith: [release-readiness]
  positiveTriggers:
    en: [explain this traceback, debug why the test fails only in CI, find the commit that broke it]
    zh-CN: [帮我看看这个报错和堆栈, 测试偶尔失败无法复现, 排查程序崩溃的原因]
  negativeTriggers:
    en: [diagnose my headache]
    zh-CN: [诊断我的头痛]
