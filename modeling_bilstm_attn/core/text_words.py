"""Text to jieba words, and words to tokens: a word, else its characters, else their bytes."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain

import rjieba

from .text_cleaning import clean

PAD, BOS, EOS = "<pad>", "<s>", "</s>"
BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
MAX_TOKEN_BYTES = 24
SEGMENTER = "jieba-no-hmm"

_PAUSE = re.compile("[，。]")
_MOST_REMEMBERED = 50_000


def cut(text: str, at_most: int | None = None) -> list[str]:
    """The words of `text`, as `jieba.lcut(text, HMM=False)` gives them."""
    if at_most and (pause := _PAUSE.search(text, 2 * at_most)):
        # No word spans a pause, so the rest need not be read.
        words: list[str] = rjieba.cut(text[: pause.end()], False)
        if len(words) >= at_most:
            return words[:at_most]
    words = rjieba.cut(text, False)
    return words[:at_most]


def choose_vocabulary(articles: Iterable[str], titles: Iterable[str], size: int) -> list[str]:
    """Commonest in titles first, because the model's softmax covers only the first ids."""
    in_articles, in_titles, characters = Counter[str](), Counter[str](), Counter[str]()
    for texts, counts in ((articles, in_articles), (titles, in_titles)):
        for text in texts:
            counts.update(cut(clean(text, is_article=counts is in_articles)))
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


def spellings_of(tokens: Iterable[str], special: Iterable[str] = (PAD, BOS, EOS)) -> list[bytes]:
    """The UTF-8 bytes that each token stands for; none for a special one."""
    known = BYTES | dict.fromkeys(special, b"")
    return [known.get(token, token.encode()) for token in tokens]


class Vocabulary:
    """What a model's tokens spell, and which tokens spell a text."""

    def __init__(self, spellings: Sequence[bytes]) -> None:
        self.spellings = spellings
        self._of_word = lru_cache(_MOST_REMEMBERED)(self._look_up)

    @cached_property
    def widths(self) -> list[int]:
        """How many characters each token opens."""
        return [len(one.decode(errors="ignore")) or int(one >= b"\xc0") for one in self.spellings]

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {spelling: token for token, spelling in reversed(list(enumerate(self.spellings)))}

    def ids_of(self, marks: str) -> list[int]:
        """A token for each character, or else its bytes."""
        parts = ([data] if data in self._ids else [bytes([byte]) for byte in data] for data in map(str.encode, marks))
        return [self._ids[part] for some in parts for part in some]

    def _look_up(self, word: str) -> list[int]:
        return [self._ids[data]] if (data := word.encode()) in self._ids else self.ids_of(word)

    def ids_of_words(self, words: Iterable[str]) -> list[int]:
        return list(chain.from_iterable(map(self._of_word, words)))

    def encode(self, text: str, is_article: bool = True, at_most: int | None = None) -> list[int]:
        """Without the end token."""
        return self.ids_of_words(cut(clean(text, is_article), at_most))[:at_most]

    def spell(self, ids: Sequence[int]) -> str:
        return b"".join([self.spellings[token] for token in ids]).decode(errors="replace")


@lru_cache(4)
def vocabulary_of(table: bytes) -> Vocabulary:
    """From the spellings end to end, each filled to MAX_TOKEN_BYTES with zeros."""
    starts = range(0, len(table), MAX_TOKEN_BYTES)
    return Vocabulary([table[start : start + MAX_TOKEN_BYTES].rstrip(b"\0") for start in starts])
