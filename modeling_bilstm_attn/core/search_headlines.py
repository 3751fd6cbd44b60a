"""Where every interface enters the searches: articles' ids in, headlines out, in either style and on any engine."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from .search_cut_choice import Cutter, Headline
from .search_engine import Engine, Ids, Job, Order, Traits
from .search_free import FreeReading
from .search_free_choice import Candidate, consensus, finish
from .search_free_guard import Guard, make_guards
from .search_suggestions import Suggestion, suggest_cuts, suggest_freely

MAX_BEAMS = 256
SETTINGS = ("num_beams", "length_penalty", "max_length", "max_new_tokens")  # of a generation config


def make_order(traits: Traits, settings: Mapping[str, Any], prefixes: Sequence[Ids], max_chars: int | None) -> Order:
    """The prefixes are of one length, in tokens."""
    if max_chars is not None and max_chars < 1:
        raise ValueError("max_chars must be 1 or more")
    if max_chars and max(len(traits.vocabulary.spell(prefix)) for prefix in prefixes) >= max_chars:
        raise ValueError(f"the prefix leaves no room within {max_chars} characters")
    if not 1 <= settings["num_beams"] <= MAX_BEAMS:
        raise ValueError(f"num_beams must be from 1 to {MAX_BEAMS}")
    given = len(prefixes[0])
    if (new_tokens := settings["max_new_tokens"] or settings["max_length"] - 1 - given) < 1:
        raise ValueError(f"the prefix leaves no room within {settings['max_length']} tokens")
    return Order(given + new_tokens - 1, max_chars, settings["num_beams"], settings["length_penalty"])


def write_cuts(engine: Engine, jobs: Sequence[Job], order: Order, count: int = 1) -> list[Headline]:
    """`count` for each article, best first. The last repeats if there are no more."""

    def work(batch: Sequence[Job]) -> list[list[Headline]]:
        found = [list(islice(headlines, count)) for headlines in Cutter(engine, batch, order).headlines()]
        return [some + some[-1:] * (count - len(some)) for some in found]

    return [one for some in engine.in_batches(jobs, work) for one in some]


def write_freely(engine: Engine, jobs: Sequence[Job], order: Order, count: int = 1) -> list[list[int]]:
    """Likewise, as ids from the start token on."""

    def choose(guard: Guard, candidates: list[Candidate]) -> list[list[int]]:
        ranks = [consensus(guard, candidates)] if count == 1 else [min(i, len(candidates) - 1) for i in range(count)]
        return [guard.prefix_ids + candidates[rank].ids for rank in ranks]

    def work(batch: Sequence[Job]) -> list[list[list[int]]]:
        guards, reading = make_guards(batch, order, engine.traits), FreeReading(engine, batch)
        found = finish(reading if order.max_chars else None, guards, reading.search(guards, order))
        return list(map(choose, guards, found))

    return [ids for some in engine.in_batches(jobs, work) for ids in some]


def write(engine: Engine, jobs: Sequence[Job], order: Order, style: str | None) -> list[str]:
    if engine.traits.choose_style(style) == "cut":
        return [one.text for one in write_cuts(engine, jobs, order)]
    return list(map(engine.traits.vocabulary.spell, write_freely(engine, jobs, order)))


def suggest(engine: Engine, jobs: Sequence[Job], order: Order, style: str | None, num: int) -> list[list[Suggestion]]:
    work = suggest_cuts if engine.traits.choose_style(style) == "cut" else suggest_freely
    return engine.in_batches(jobs, partial(work, engine, order, num))
