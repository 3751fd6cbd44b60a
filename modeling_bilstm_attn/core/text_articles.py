"""The text on either side of a model: whether it can take an article, the prefix, and the headline as it is shown."""

from functools import cached_property

from .text_chunks import MAX_ARTICLE_CHARS
from .text_cleaning import DATELINE, clean, restore
from .text_language import language_fault, main_script
from .text_words import Vocabulary

_COMMONEST = slice(3, 67)  # tokens, in the titles that the model learnt from


class Intake:
    """For one model."""

    def __init__(self, vocabulary: Vocabulary, window: int) -> None:
        self._vocabulary, self._window = vocabulary, window

    @cached_property
    def _script(self) -> str:
        return main_script(b"".join(self._vocabulary.spellings[_COMMONEST]).decode(errors="ignore"))

    def objection(self, article: str) -> str:
        if len(article) > MAX_ARTICLE_CHARS:
            return f"the article is over the limit of {MAX_ARTICLE_CHARS:,} characters"
        text = clean(article)
        if not any(map(str.isalnum, text[dateline.end() :] if (dateline := DATELINE.match(text)) else text)):
            return "the article is empty or missing"
        fault = language_fault(text[: 2 * self._window], self._script)
        return f"the article is {fault}" if fault else ""

    def prefix_ids(self, prefix: str) -> list[int]:
        if not prefix.strip():
            return []
        space = " " * prefix[-1].isspace()  # cleaning would drop it
        return self._vocabulary.encode(prefix, is_article=False) + self._vocabulary.ids_of(space)


def as_given(headline: str, article: str, prefix: str) -> str:
    """In the article's own characters, and the prefix's, where the model read simplified ones."""
    given, read = prefix.strip(), clean(prefix, is_article=False) if prefix else ""
    if len(given) == len(read) and headline.startswith(read):
        return given + restore(headline[len(read) :], article)
    return restore(headline, article)
