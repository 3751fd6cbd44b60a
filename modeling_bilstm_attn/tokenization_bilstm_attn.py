"""jieba words over `tokenizers`, falling back to characters and then to bytes."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, Self

import rjieba
from tokenizers import Tokenizer, decoders, models, processors
from transformers import BatchEncoding, TokenizersBackend
from transformers.tokenization_utils_base import TruncationStrategy

from .cleaning import clean, clean_positions
from .configuration_bilstm_attn import MAX_TOKEN_BYTES

PAD, BOS, EOS = "<pad>", "<s>", "</s>"
_BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
_SEGMENTER = "jieba-no-hmm"
_PAUSE = re.compile("[，。]")


def cut(text: str, at_most: int | None = None) -> list[str]:
    """The words of `text`, as `jieba.lcut(text, HMM=False)` gives them."""
    if at_most and (pause := _PAUSE.search(text, 2 * at_most)):
        # No word spans a pause, so the rest need not be read.
        words: list[str] = rjieba.cut(text[: pause.end()], False)
        if len(words) >= at_most:
            return words[:at_most]
    words = rjieba.cut(text, False)
    return words[:at_most]


def _choose_vocabulary(articles: Iterable[str], titles: Iterable[str], size: int) -> list[str]:
    """Commonest in titles first, because the model's softmax covers only the first ids."""
    in_articles, in_titles, characters = Counter[str](), Counter[str](), Counter[str]()
    for texts, counts in ((articles, in_articles), (titles, in_titles)):
        for text in texts:
            counts.update(cut(clean(text, is_article=counts is in_articles)))
    weights = in_articles + Counter({word: 20 * n for word, n in in_titles.items()})
    for word, n in weights.items():
        for character in word:
            characters[character] += n

    room = size - 3 - len(_BYTES)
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
    return [PAD, BOS, EOS, *sorted(chosen, key=lambda token: (-uses[token], -weights[token])), *_BYTES]


class BiLstmAttnTokenizer(TokenizersBackend):
    """Cleans a text, cuts it into jieba words and looks them up. Nothing is unknown.

    Pass articles as `text` and headlines as `text_target`: only articles lose their dateline.
    """

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012
    _is_article = True

    def __init__(self, segmenter: str = _SEGMENTER, **kwargs: Any) -> None:
        if segmenter != _SEGMENTER:
            raise ValueError(f"this tokenizer was saved with the segmenter {segmenter!r}; upgrade bilstm-attn")
        super().__init__(segmenter=segmenter, **kwargs)

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        # The base class would rebuild the backend from the bare vocabulary, without its fallbacks.
        return kwargs

    @classmethod
    def train(cls, articles: Iterable[str], titles: Iterable[str], vocab_size: int, model_max_length: int) -> Self:
        """Learn a vocabulary of at most `vocab_size` tokens from a corpus."""
        vocab = {token: i for i, token in enumerate(_choose_vocabulary(articles, titles, vocab_size))}
        backend = Tokenizer(models.BPE(vocab, merges=[], ignore_merges=True, byte_fallback=True))
        backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
        backend.post_processor = processors.TemplateProcessing(single=f"$A {EOS}", special_tokens=[(EOS, vocab[EOS])])
        return cls(
            tokenizer_object=backend, pad_token=PAD, bos_token=BOS, eos_token=EOS, model_max_length=model_max_length
        )

    def spellings(self) -> list[bytes]:
        """The UTF-8 bytes that each id stands for; none for a special token."""
        known = _BYTES | dict.fromkeys(self.all_special_tokens, b"")
        return [known.get(token, token.encode()) for token in self.convert_ids_to_tokens(list(range(len(self))))]

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        ids = self.encode(text, pair, add_special_tokens, **kwargs)
        return list(self.convert_ids_to_tokens(ids))

    def _switch_to_input_mode(self) -> None:
        self._is_article = True

    def _switch_to_target_mode(self) -> None:
        self._is_article = False

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> BatchEncoding:  # type: ignore[override]
        if text_pair is not None:
            raise ValueError("text pairs are not supported; pass headlines as text_target")
        if kwargs.get("is_split_into_words"):
            return super()._encode_plus(text, **kwargs)
        texts = [text] if isinstance(text, str) else list(text)
        if not texts or not all(isinstance(one, str) for one in texts):
            raise ValueError("text must be a string or a list of one or more strings")

        drops_the_end = (
            kwargs.get("truncation_strategy", TruncationStrategy.DO_NOT_TRUNCATE) != TruncationStrategy.DO_NOT_TRUNCATE
            and self.truncation_side == "right"
            and not kwargs.get("return_overflowing_tokens")
        )
        words = [
            cut(clean(one, self._is_article), kwargs.get("max_length") if drops_the_end else None) for one in texts
        ]
        tensor_type = kwargs.pop("return_tensors", None)
        kwargs["is_split_into_words"] = True
        batch = super()._encode_plus(words, **kwargs)
        data = dict(batch)
        if "offset_mapping" in data:
            rows = data.get("overflow_to_sample_mapping", range(len(texts)))
            data["offset_mapping"] = [
                self._offsets(texts[row], words[row], encoding)
                for row, encoding in zip(rows, batch.encodings or [], strict=True)
            ]
        if isinstance(text, str) and tensor_type is None and not kwargs.get("return_overflowing_tokens"):
            data = {key: value[0] for key, value in data.items()}
        # The backend's encodings are left out: their offsets count from each word, not from the text.
        return BatchEncoding(data, tensor_type=tensor_type)

    def _offsets(self, text: str, words: list[str], encoding: Any) -> list[tuple[int, int]]:
        positions = clean_positions(text, self._is_article)
        starts = [0, *accumulate(map(len, words))]
        return [
            (0, 0) if word is None else (positions[starts[word] + a], positions[starts[word] + b - 1] + 1)
            for word, (a, b) in zip(encoding.word_ids, encoding.offsets, strict=True)
        ]
