"""Text to jieba words, and words to tokens: a word, else its characters, else their bytes.

The textbook's vocabulary has whole words only, and one token for all the others.
"""

import re
import string
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain

import rjieba

from .text_cleaning import clean

PAD, BOS, EOS, UNK = SPECIAL = "<pad>", "<s>", "</s>", "<unk>"
BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
MAX_TOKEN_BYTES = 24
SEGMENTER, WHOLE_WORD_SEGMENTER = "jieba-no-hmm", "jieba"

_PAUSE = re.compile("[，。]")
_MOST_REMEMBERED = 50_000


def cut(text: str, at_most: int | None = None) -> list[str]:
    """The words of `text`, as `jieba.lcut(text, HMM=False)` gives them."""
    return _first_words(lambda part: rjieba.cut(part, False), text, at_most)


def cut_with_hmm(text: str, at_most: int | None = None) -> list[str]:
    """As `jieba.lcut(text)` gives them. rjieba's HMM guesses other words, so this takes jieba itself."""
    return _first_words(_jieba(), text, at_most)


SEGMENTERS = {SEGMENTER: cut, WHOLE_WORD_SEGMENTER: cut_with_hmm}


@cache
def _jieba() -> Callable[[str], list[str]]:
    try:  # outside a `try`, transformers would demand jieba for every saved model
        with warnings.catch_warnings(action="ignore"):  # about its own source, on newer Pythons
            import jieba
    except ImportError as error:
        raise ValueError("a vocabulary of whole words needs jieba: pip install jieba") from error
    # Left to initialise itself, it would load an unchecked cache from the shared temporary folder.
    own = jieba.Tokenizer()
    own.FREQ, own.total = own.gen_pfdict(own.get_dict_file())
    own.initialized = True
    return lambda text: list(own.cut(text))


def _first_words(segment: Callable[[str], list[str]], text: str, at_most: int | None) -> list[str]:
    if at_most and (pause := _PAUSE.search(text, 2 * at_most)):
        # No word spans a pause, so the rest need not be read.
        words = segment(text[: pause.end()])
        if len(words) >= at_most:
            return words[:at_most]
    return segment(text)[:at_most]


def _count(texts: Iterable[str], segment: Callable[[str], list[str]], is_article: bool) -> Counter[str]:
    return Counter(chain.from_iterable(segment(clean(text, is_article)) for text in texts))


def choose_whole_words(articles: Iterable[str], titles: Iterable[str], size: int) -> list[str]:
    """The special tokens, then the commonest words."""
    if size <= len(SPECIAL):
        raise ValueError(f"vocab_size must be at least {len(SPECIAL) + 1}")
    counts = _count(articles, cut_with_hmm, True) + _count(titles, cut_with_hmm, False)
    return [*SPECIAL, *(word for word, _ in counts.most_common() if len(word.encode()) <= MAX_TOKEN_BYTES)][:size]


def choose_vocabulary(articles: Iterable[str], titles: Iterable[str], size: int) -> list[str]:
    """Commonest in titles first, because the model's softmax covers only the first ids."""
    in_articles, in_titles, characters = _count(articles, cut, True), _count(titles, cut, False), Counter[str]()
    weights = in_articles + Counter({word: 20 * n for word, n in in_titles.items()})
    for word, n in weights.items():
        for character in word:
            characters[character] += n

    room = size - 3 - len(BYTES)
    chosen = dict.fromkeys(string.ascii_letters + string.digits + string.punctuation + " ")
    if room < len(chosen):
        raise ValueError(f"vocab_size must be at least {size - room + len(chosen)}")
    common = [c for c, n in characters.most_common() if n > 1 and c not in chosen]
    chosen |= dict.fromkeys(common[: (room - len(chosen)) * 2 // 3])
    # A word that is rare in the corpus is learnt better from its characters.
    words = [w for w, n in weights.most_common() if n >= 50 and len(w) > 1 and len(w.encode()) <= MAX_TOKEN_BYTES]
    chosen |= dict.fromkeys(words[: room - len(chosen)])

    uses = Counter[str]()
    for word, n in in_titles.items():
        for token in [word] if word in chosen else word:
            uses[token] += n
    return [PAD, BOS, EOS, *sorted(chosen, key=lambda token: (-uses[token], -weights[token])), *BYTES]


def spellings_of(tokens: Iterable[str], special: Iterable[str] = SPECIAL) -> list[bytes]:
    """The UTF-8 bytes that each token stands for; none for a special one."""
    known = BYTES | dict.fromkeys(special, b"")
    return [known.get(token, token.encode()) for token in tokens]


class Vocabulary:
    """What a model's tokens spell, and which tokens spell a text."""

    def __init__(self, spellings: Sequence[bytes]) -> None:
        self.spellings = spellings
        # Only a vocabulary of whole words has a fourth special token.
        self.unknown = place if len(spellings) > (place := SPECIAL.index(UNK)) and not spellings[place] else None
        self._of_word = lru_cache(_MOST_REMEMBERED)(self._look_up)

    @cached_property
    def widths(self) -> list[int]:
        """How many characters each token opens."""
        return [len(one.decode(errors="ignore")) or int(one >= b"\xc0") for one in self.spellings]

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {spelling: token for token, spelling in reversed(list(enumerate(self.spellings)))}

    def ids_of(self, marks: str) -> list[int]:
        """A token for each character, or else its bytes or the unknown token."""
        if self.unknown:
            return [self._ids.get(mark.encode(), self.unknown) for mark in marks]
        parts = ([data] if data in self._ids else [bytes([byte]) for byte in data] for data in map(str.encode, marks))
        return [self._ids[part] for some in parts for part in some]

    def _look_up(self, word: str) -> list[int]:
        if (data := word.encode()) in self._ids:
            return [self._ids[data]]
        return [self.unknown] if self.unknown else self.ids_of(word)

    def ids_of_words(self, words: Iterable[str]) -> list[int]:
        return list(chain.from_iterable(map(self._of_word, words)))

    def encode(self, text: str, is_article: bool = True, at_most: int | None = None) -> list[int]:
        """Without the end token."""
        segment = cut_with_hmm if self.unknown else cut
        return self.ids_of_words(segment(clean(text, is_article), at_most))[:at_most]

    def spell(self, ids: Sequence[int]) -> str:
        return b"".join([self.spellings[token] for token in ids]).decode(errors="replace")


@lru_cache(4)
def vocabulary_of(table: bytes) -> Vocabulary:
    """From the spellings end to end, each filled to MAX_TOKEN_BYTES with zeros."""
    starts = range(0, len(table), MAX_TOKEN_BYTES)
    return Vocabulary([table[start : start + MAX_TOKEN_BYTES].rstrip(b"\0") for start in starts])
