version: "1"
nodes:
  - id: skill-maintenance
    label: {en: Skill maintenance, zh-CN: 技能维护}
    description:
      en: Finds the skill for writing, auditing, measuring or approving Agent Skills in a skillc library. Use when the work is on a skill itself and it is unclear which step comes next.
      zh-CN: 在 skillc 技能库中编写、审计、评测或审批 Agent Skill 时，找到合适的技能。
    includes: [writing a SKILL.md, checking a skill's safety, measuring triggers, reviewing a skill change]
    excludes: [changing application code]
    boundaryExamples:
      - A skill that never triggers needs evaluating, and one that does not load needs an audit.
    keywords:
      en: [skill, SKILL.md, frontmatter, trigger, proposal]
      zh-CN: [技能, 触发, 提案, 技能库]
  - id: software-delivery
    label: {en: Software delivery, zh-CN: 软件交付}
    description:
      en: Finds the skill for getting software from a failing build to a release. Use when a request is about shipping code and it is unclear which step comes next.
      zh-CN: 从排查故障到发布版本的软件交付工作中，找到合适的技能。
    includes: [finding the cause of a failure, release notes, deciding whether to release]
    excludes: [maintaining Agent Skills, deploying or publishing]
    keywords:
      en: [release, bug, changelog, version]
      zh-CN: [发布, 故障, 变更日志, 版本]
