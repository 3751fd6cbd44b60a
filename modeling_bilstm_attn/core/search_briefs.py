"""An article that is already of a headline's length is its own headline."""

from .rules import Rules
from .search_engine import Job, Order, Traits


def own_headline(job: Job, order: Order, traits: Traits) -> list[int]:
    """What follows the prefix, if the article is one short, sound sentence and fits."""
    (ids, prefix), vocabulary, longest = job, traits.vocabulary, traits.longest_brief
    if len(ids) > 4 * (longest + 1):  # even in bytes
        return []
    own, stop = [token for token in ids if vocabulary.spellings[token]], vocabulary.ids_of("。")
    text = vocabulary.spell(own := own[: -len(stop)] if own[-len(stop) :] == stop else own)
    if not own or len(text) > longest or "。" in text:
        return []
    own = own[len(prefix) :] if own[: len(prefix)] == [*prefix] else own
    headline = vocabulary.spell([*prefix, *own])
    fits = len(prefix) + len(own) <= order.max_tokens and len(headline) <= (order.max_chars or len(headline))
    return own if fits and {*Rules(headline).faults(headline)} <= {"ending"} else []
