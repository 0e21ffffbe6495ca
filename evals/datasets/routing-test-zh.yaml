description: Held-out Chinese requests.
split: test
locale: zh-CN
labelledBy: model
examples:
  - id: crash
    prompt: "服务一启动就崩溃，帮我找一下原因"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: flaky
    prompt: "这个单元测试时好时坏，本地复现不了"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: stack
    prompt: "线上抛了异常，这是堆栈，哪里出错了"
    expectedCategory: software-delivery
    expectedAtoms: [diagnose-failure]
  - id: ready
    prompt: "2.0 现在能发布吗，还有哪些阻塞项"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: before-launch
    prompt: "上线之前帮我把仓库检查一遍"
    expectedCategory: software-delivery
    expectedAtoms: [release-readiness]
  - id: changelog
    prompt: "根据提交记录生成变更日志"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: notes
    prompt: "给用户写一份 1.5 的发布说明"
    expectedCategory: software-delivery
    expectedAtoms: [write-changelog]
  - id: new-skill
    prompt: "我想把部署手册做成一个新技能"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: split
    prompt: "这个技能太长了，拆分一下"
    expectedCategory: skill-maintenance
    expectedSpecial: [author-skill]
  - id: safe
    prompt: "网上下载的技能里会不会有提示注入"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: load
    prompt: "技能在 Codex 里加载失败"
    expectedCategory: skill-maintenance
    expectedSpecial: [audit-skill]
  - id: trigger
    prompt: "这个技能经常误触发，评测一下"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: effect
    prompt: "加了技能之后效果到底有没有提升"
    expectedCategory: skill-maintenance
    expectedSpecial: [evaluate-skill]
  - id: approve
    prompt: "技能新增了网络权限，需要走审批"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: rollback
    prompt: "把昨天的技能改动回滚掉"
    expectedCategory: skill-maintenance
    expectedSpecial: [govern-skill-change]
  - id: weather
    prompt: "明天上海天气怎么样"
    expectedAtoms: []
  - id: food
    prompt: "推荐一家附近的川菜馆"
    expectedAtoms: []
  - id: math
    prompt: "三十七乘以四十二等于多少"
    expectedAtoms: []
