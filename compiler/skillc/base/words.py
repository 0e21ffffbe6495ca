"""Splits text into words, in any script."""

import re
import unicodedata

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han. Hangul has spaces, but glues its particles on.
UNSPACED = (
    "\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u1049\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U000323af"
)
_ASCII_WORD = r"[a-z0-9]+(?:\+\+|#(?!\w))?"
WORD = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?"  # Indic vowel signs are not `\w`


def normalise(text: str) -> str:
    """Without case, accents, invisible characters or full-width forms."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().replace("’", "'")


def words(text: str) -> list[str]:
    """Every word in order, unstemmed. A run of an unspaced script is one word."""
    text = normalise(text)
    if text.isascii():
        return re.findall(_ASCII_WORD, text)
    parts = re.split(f"([{UNSPACED}]+)", text)
    found: list[str] = []
    for number, part in enumerate(parts):
        found += [part] if number % 2 else re.findall(WORD, part)
    return found
