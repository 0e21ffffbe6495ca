"""Words that say little about which skill is wanted, whatever the library."""

# Grammar and politeness. They are not indexed.
STOP_WORDS = frozenset(
    """
    a about above across actually after again against all almost along already also always am among an and
    another any anybody anyone anything anyway are aren around as at be because been before being below
    between both but by can cannot could couldn d did didn do does doesn doing don done dont down during e
    each eg either else etc even ever every everything few for from further g had hadn has hasn have haven
    having he hello her here hers hey hi him his how however i ie if in including instead into is isn it its
    itself just kindly ll m many may maybe me might mine more most much must my myself neither never no nor
    not of off ok okay on once only onto or other others our ours out over own per perhaps please pls quite
    rather re really s same shall she should shouldn since so some somebody someone something such t than
    thank thanks that the their theirs them then there these they this those though through thus to too
    toward towards under unless until up upon us ve very via was wasn we were weren what whatever when
    whenever where whether which while who whom whose why will with within without won would wouldn yes yet
    you your yours yourself
    """.split()  # noqa: SIM905
)

# How requests and descriptions are phrased. A small library cannot learn that these are common, so
# they count for less: enough to break a tie, too little to choose a skill.
WEAK_WORDS = """
    ability able access additionally allow appreciate ask assist assistance available based best better big
    come comprehensive current currently detail detailed different easy effective enable ensure example find
    first follow get give go good got great happen help helpful high idea include information interested keep
    kind know last latest let like list little look lot make mean need new next now offer one particular
    people possible provide put quick quickly recommend recommendation regarding related relevant request
    require right say see seem several show simple skill specific specifically start still suggest
    suggestion sure take tell thing think three today tool top try two type understand use useful user
    various want way well wonder work
"""

# Verbs that go with any subject. They choose between skills on one subject, but do not show that a request
# is on that subject: "write a poem" is not for a skill that writes changelogs.
GENERAL_WORDS = """
    add answer build calculate change check compare create describe draft explain generate improve list
    open plan prepare read run set tell turn write
    生成 创建 编写 制作 解释 介绍 推荐 告诉 问题 内容 用户 帮助 今天 现在 相关 提供 支持 根据
"""

# Unspaced text is cut at these, so that no pair of characters spans one.
UNSPACED_STOPS = (
    "帮我|帮忙|幫我|给我|給我|麻烦|请问|請問|一下|一个|一個|一份|一些|这个|這個|那个|这些|那些|这份|这段|我们|我們|你们|"
    "可以|能否|是否|如何|怎么|怎样|为什么|什么|哪些|需要|想要|进行|然后|以及|或者|并且|用于|适用于|使用|"
    "请(?!求)|(?<!目)的|了(?!解)|[吗嗎呢吧啊我你把这這是和与與]|"
    "してください|ください|[をはがのにへ]"
)
