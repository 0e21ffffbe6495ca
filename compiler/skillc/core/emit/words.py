"""The fixed words of generated indexes. Another language gets English around its own labels."""

from skillc.core.source.model import language

_WORDS = {
    "en": {
        "categories": "Narrower categories",
        "skills": "Skills",
        "packs": "Packs",
        "pages": "Pages",
        "includes": "Covers",
        "excludes": "Does not cover",
        "boundaryExamples": "Near the edge",
        "empty": "No skill is in this category yet.",
        "range": "{first} to {last}",
    },
    "zh": {
        "categories": "子分类",
        "skills": "技能",
        "packs": "技能包",
        "pages": "分页",
        "includes": "适用",
        "excludes": "不适用",
        "boundaryExamples": "边界示例",
        "empty": "此分类暂无技能。",
        "range": "{first} 至 {last}",
    },
}


def words(locale: str) -> dict[str, str]:
    return _WORDS.get(language(locale), _WORDS["en"])
