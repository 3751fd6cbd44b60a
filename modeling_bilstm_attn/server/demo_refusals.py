"""What the demo refuses, and why, in Chinese and English."""

import re
from typing import Any

from ..core.search_engine import STYLES
from ..core.text_chunks import MAX_SUGGESTIONS

_MOST_CHARS = 10_000
# By the start of the English, which the rest of the package raises too.
_CHINESE = {
    "the article is empty": "正文是空的，请粘贴一篇新闻。",
    "the article is not in the model's language": "模型读不懂正文所用的语言。",
    r"the article is over the limit of ([\d,]+)": r"正文超过了 \1 字的上限。",
    r"the prefix leaves no room within (\d+) characters": r"开头太长，\1 字以内写不下标题。请缩短开头或放宽上限。",
    "the prefix leaves no room": "开头太长，写不下标题。请缩短开头。",
    "the headline is empty": "标题是空的。",
    r"num .* from 1 to (\d+)": r"条数须是 1 到 \1 的整数。",
    r"max_chars .* from 1 to ([\d,]+)": r"字数上限须是 1 到 \1 的整数；留空则不限。",
    "this model has the free style only": "这个模型只能自由生成。",
}


def in_both_languages(reason: str) -> str:
    """A line of each."""
    found = (match.expand(chinese) for english, chinese in _CHINESE.items() if (match := re.match(english, reason)))
    return f"{next(found, '无法处理这个请求。')}\n{reason}"


def text_of(name: str, value: Any) -> str:
    """Null stands for none."""
    if not isinstance(value, str | None):
        raise ValueError(f"{name} must be a string")
    if re.search("[\ud800-\udfff]", value or ""):
        raise ValueError(f"{name} holds half of a surrogate pair")
    return value or ""


def _whole(name: str, value: Any, most: int) -> int:
    if type(value) not in (int, float) or not 1 <= value <= most or value % 1:
        raise ValueError(f"{name} must be a whole number from 1 to {most:,}")
    return int(value)


def num_of(value: Any) -> int:
    return _whole("num (how many)", value, MAX_SUGGESTIONS)


def options_of(max_chars: Any, prefix: Any, style: Any) -> dict[str, Any]:
    """As `HeadlineWriter` takes them."""
    if style not in (None, *STYLES):
        raise ValueError(f"style must be {' or '.join(STYLES)}")
    limit = None if max_chars is None else _whole("max_chars (the length)", max_chars, _MOST_CHARS)
    return {"max_chars": limit, "prefix": text_of("prefix", prefix), "style": style}
