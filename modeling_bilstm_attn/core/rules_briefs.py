"""An article that is already of a headline's length is its own headline."""

from collections.abc import Sequence

from .text_cuts import Vocabulary
from .rules import Rules


def own_headline(
    ids: Sequence[int],
    prefix: Sequence[int],
    vocabulary: Vocabulary,
    longest: int,
    max_chars: int | None,
    max_tokens: int,
) -> list[int]:
    """What follows the prefix, if the article is one sound sentence of at most `longest` characters and fits."""
    if len(ids) > 4 * (longest + 1):  # even in bytes
        return []
    own, stop = [token for token in ids if vocabulary.spellings[token]], vocabulary.ids_of("。")
    text = vocabulary.spell(own := own[: -len(stop)] if own[-len(stop) :] == stop else own)
    if not own or len(text) > longest or "。" in text:
        return []
    own = own[len(prefix) :] if own[: len(prefix)] == [*prefix] else own
    headline = vocabulary.spell([*prefix, *own])
    fits = len(prefix) + len(own) <= max_tokens and len(headline) <= (max_chars or len(headline))
    return own if fits and {*Rules(headline).faults(headline)} <= {"ending"} else []
