"""Words that people use for one thing, in English and Chinese. They are general: no library's own terms."""

from functools import cache

from skillc.explore.routing.tokens import terms

_GROUPS = """
    bug debug defect fault error crash failure troubleshoot diagnose 调试 报错 故障 排查 缺陷 崩溃 错误 诊断
    fix repair mend patch resolve 修复 解决
    create generate build produce draft compose scaffold 创建 生成 新建 制作 起草
    write draft author 撰写 编写 起草
    delete remove erase drop purge 删除 移除 清除
    edit modify change alter revise 修改 编辑 改动 变更
    search lookup locate discover 搜索 查找 检索 查询
    check verify validate confirm 检查 验证 校验 核对 核实
    review audit inspect critique 审查 评审 审核 审计 审阅
    evaluate assess measure benchmark 评估 评测 衡量
    analyze analyse analysis examine investigate 分析 调查
    summarize summarise summary recap overview condense digest tldr 总结 摘要 概括 归纳 提炼
    explain describe clarify 解释 说明 讲解
    translate translation localize localise 翻译 译成
    convert transform 转换 转成
    extract parse scrape 提取 抽取 解析 抓取
    merge combine join consolidate 合并 整合
    split divide decompose 拆分 分割 拆成 分解
    compare comparison versus vs difference diff 比较 对比 差异
    classify categorize categorise 分类 归类
    duplicate deduplicate redundant overlap 重复 去重 重叠
    plan roadmap 计划 规划 方案
    design architecture 设计 架构
    refactor restructure 重构
    optimize optimise improve tune 优化 改进 调优
    slow performance latency speed faster 性能 延迟 卡顿
    install setup 安装 搭建
    configure config configuration settings 配置 设置
    deploy deployment rollout 部署 上线
    release publish ship 发布 发版
    upgrade update 升级 更新
    migrate migration 迁移
    rollback revert undo restore 回滚 撤销 恢复 回退
    run execute launch 运行 执行 启动
    monitor alert observability 监控 告警
    test testing 测试
    security secure vulnerability exploit 安全 漏洞
    secret credential password 密钥 凭证 密码
    permission authorization privilege 权限 授权
    login authentication auth signin 登录 认证
    dependency 依赖
    repository repo codebase 仓库
    code coding programming 代码 编程
    database db sql 数据库
    api endpoint 接口
    log logging 日志
    kubernetes k8s
    javascript js
    document doc documentation 文档 文件
    spreadsheet excel xlsx csv workbook 表格
    slide presentation deck powerpoint pptx ppt 幻灯 演示
    chart graph plot diagram visualize visualise 图表 可视 绘图
    image picture photo photograph 图片 图像 照片
    video clip footage 视频
    audio sound voice speech 音频 语音 录音
    music song playlist album 音乐 歌曲
    movie film 电影
    website webpage site web url 网站 网页
    email mail inbox 邮件
    meeting 会议
    schedule calendar appointment 日程 日历 安排
    remind reminder 提醒
    report 报告 汇报
    article blog essay 文章 博客
    paper literature academic scholarly 论文 文献 学术
    research study 研究 调研
    news headline 新闻 资讯
    customer client 客户 顾客
    company business firm 公司 企业
    contract agreement 合同 协议
    law legal regulation 法律 法规
    price cost pricing expense 价格 成本 费用
    finance financial money 财务 金融
    invoice receipt bill 发票 账单
    buy purchase shop 购买 采购 购物
    job career hiring recruit employment 招聘 求职
    resume cv 简历
    travel trip vacation journey itinerary 旅行 旅游 行程
    house home apartment property 房子 住房
    car vehicle 汽车
    food meal recipe 食谱 菜谱
    learn teach course tutorial lesson 学习 教程 课程
    predict forecast 预测
    calculate compute 计算
    requirement spec 需求
    risk 风险
    data dataset 数据
    skill 技能
"""


def synonyms(term: str) -> tuple[str, ...]:
    return synonym_table().get(term, ())


@cache
def synonym_table() -> dict[str, tuple[str, ...]]:
    table: dict[str, dict[str, None]] = {}
    for line in _GROUPS.splitlines():
        # Unspaced text is indexed by pairs of characters, and a longer word's last pair is its most telling.
        group = dict.fromkeys(word[-2:] if not word.isascii() else terms(word)[0] for word in line.split())
        for term in group:
            table.setdefault(term, {}).update(group)
    return {term: tuple(other for other in group if other != term) for term, group in table.items()}
