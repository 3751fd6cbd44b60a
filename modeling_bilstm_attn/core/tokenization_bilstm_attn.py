"""jieba words over `tokenizers`, falling back to characters and then to bytes, or to an unknown token."""

import re
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from functools import cached_property
from itertools import accumulate, chain
from threading import RLock
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer, decoders, models, processors
from transformers import BatchEncoding, TokenizersBackend
from transformers.tokenization_utils_base import PaddingStrategy, TruncationStrategy

from .text_articles import Intake
from .text_cleaning import clean, clean_positions
from .text_words import (
    BOS,
    BYTES,
    EOS,
    PAD,
    SEGMENTER,
    SEGMENTERS,
    SPECIAL,
    UNK,
    WHOLE_WORD_SEGMENTER,
    Vocabulary,
    choose_vocabulary,
    spellings_of,
)

# transformers tells of `text_target` by switching the tokenizer, and sets the backend's truncation for each call.
_is_article = ContextVar("is_article", default=True)
_backend_lock = RLock()
_BACKEND_OPTIONS = (
    *("return_offsets_mapping", "return_overflowing_tokens", "return_special_tokens_mask"),
    *("return_token_type_ids", "return_length", "pad_to_multiple_of"),
)


class BiLstmAttnTokenizer(TokenizersBackend):
    """Cleans a text, cuts it into jieba words and looks them up.

    `segmenter` records how it cuts. With `jieba-no-hmm` a rare word is spelt out, so nothing is unknown.
    With `jieba`, which is jieba's default settings, words stay whole and a rare one is `<unk>`.

    Pass articles as `text` and headlines as `text_target`: only articles lose what is not their story.
    """

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, segmenter: str = SEGMENTER, **kwargs: Any) -> None:
        if segmenter not in SEGMENTERS:
            raise ValueError(f"this tokenizer was saved with the segmenter {segmenter!r}; upgrade bilstm-attn")
        super().__init__(segmenter=segmenter, **kwargs)
        self.segmenter = segmenter

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        # The base class would rebuild the backend from the bare vocabulary, without its fallbacks.
        return kwargs

    @classmethod
    def train(cls, articles: Iterable[str], titles: Iterable[str], vocab_size: int, model_max_length: int) -> Self:
        """Learn a vocabulary of at most `vocab_size` tokens from a corpus."""
        return cls.from_tokens(choose_vocabulary(articles, titles, vocab_size), model_max_length)

    @classmethod
    def from_tokens(cls, tokens: Iterable[str], model_max_length: int) -> Self:
        """From what `choose_vocabulary` or `choose_whole_words` gives."""
        vocab = {token: i for i, token in enumerate(tokens)}
        settings: dict[str, Any] = {"pad_token": PAD, "bos_token": BOS, "eos_token": EOS}
        if UNK in vocab:
            backend = Tokenizer(models.WordLevel(vocab, UNK))
            settings |= {"unk_token": UNK, "segmenter": WHOLE_WORD_SEGMENTER}
        else:
            backend = Tokenizer(models.BPE(vocab, merges=[], ignore_merges=True, byte_fallback=True))
        backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
        backend.post_processor = processors.TemplateProcessing(single=f"$A {EOS}", special_tokens=[(EOS, vocab[EOS])])
        return cls(tokenizer_object=backend, model_max_length=model_max_length, **settings)

    @classmethod
    def from_spellings(cls, spellings: Sequence[bytes], model_max_length: int) -> Self:
        """The tokenizer that `train` made, given its `spellings()`."""
        return cls.from_tokens(
            [PAD, BOS, EOS, *map(bytes.decode, spellings[3 : -len(BYTES)]), *BYTES], model_max_length
        )

    def spellings(self) -> list[bytes]:
        """The UTF-8 bytes that each id stands for; none for a special token."""
        return spellings_of(self.convert_ids_to_tokens(list(range(len(self)))), self.all_special_tokens)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.spellings())

    @cached_property
    def intake(self) -> Intake:
        return Intake(self._vocabulary, self.model_max_length)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_vocabulary", "intake")}

    def _cut(self, text: str, at_most: int | None) -> list[str]:
        return SEGMENTERS[self.segmenter](text, at_most)

    def _cut_around_added(self, text: str, at_most: int | None) -> list[str]:
        added = sorted((str(token) for token in self.added_tokens_decoder.values()), key=len, reverse=True)
        parts = re.split(f"({'|'.join(re.escape(token) for token in added if token not in SPECIAL)})", text)
        return [word for i, part in enumerate(parts) for word in ([part] if i % 2 else self._cut(part, at_most))]

    def _look_up(self, words: list[list[str]], limit: int | None, options: dict[str, Any]) -> dict[str, Any]:
        """The backend's result for the usual options, in a tenth of its time."""
        end = [self.eos_token_id] * options.get("add_special_tokens", True)
        keep = limit and limit - len(end)
        rows = [self._vocabulary.ids_of_words(some)[:keep] + end for some in words]
        if options.get("padding_strategy") != PaddingStrategy.LONGEST:
            return {"input_ids": rows, "attention_mask": [[1] * len(row) for row in rows]}
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        mask = mask[:, ::-1] if (options.get("padding_side") or self.padding_side) == "left" else mask
        ids = np.full(mask.shape, self.pad_token_id, np.int64)
        ids[mask] = np.fromiter(chain.from_iterable(rows), np.int64)
        as_lists = list if options.get("return_tensors") else np.ndarray.tolist
        return {"input_ids": as_lists(ids), "attention_mask": as_lists(mask.astype(np.int64))}

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        ids = self.encode(text, pair, add_special_tokens, **kwargs)
        return list(self.convert_ids_to_tokens(ids))

    def _decode(self, token_ids: Any, *args: Any, **kwargs: Any) -> str:
        """-100, with which collators and Trainer fill labels and predictions, is padding."""
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        ids = [self.pad_token_id if one == -100 else one for one in ([ids] if isinstance(ids, int) else ids)]
        return super()._decode(ids, *args, **kwargs)

    def _switch_to_input_mode(self) -> None:
        _is_article.set(True)

    def _switch_to_target_mode(self) -> None:
        _is_article.set(False)

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> BatchEncoding:  # type: ignore[override]
        if text_pair is not None:
            raise ValueError("text pairs are not supported; pass headlines as text_target")
        if kwargs.get("is_split_into_words"):
            with _backend_lock:
                return super()._encode_plus(text, **kwargs)
        texts = [text] if isinstance(text, str) else list(text)
        if not texts or not all(isinstance(one, str) for one in texts):
            raise ValueError("text must be a string or a list of one or more strings")

        truncates = kwargs.get("truncation_strategy") not in (None, TruncationStrategy.DO_NOT_TRUNCATE)
        drops_the_end = truncates and self.truncation_side == "right" and not kwargs.get("return_overflowing_tokens")
        limit, has_added = kwargs.get("max_length") if drops_the_end else None, len(self) > self.vocab_size
        cut = self._cut_around_added if has_added else self._cut
        words = [cut(clean(one, _is_article.get()), limit) for one in texts]
        tensor_type = kwargs.get("return_tensors")
        if (
            has_added
            or (truncates and not limit)
            or any(map(kwargs.get, _BACKEND_OPTIONS))
            or kwargs.get("padding_strategy") == PaddingStrategy.MAX_LENGTH
            or kwargs.get("return_attention_mask") is False
        ):
            kwargs.update(is_split_into_words=True, return_tensors=None)
            with _backend_lock:
                batch = super()._encode_plus(words, **kwargs)
            data = dict(batch)
        else:
            data = self._look_up(words, limit, kwargs)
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
        positions = clean_positions(text, _is_article.get())
        starts = [0, *accumulate(map(len, words))]
        return [
            (0, 0) if word is None else (positions[starts[word] + a], positions[starts[word] + b - 1] + 1)
            for word, (a, b) in zip(encoding.word_ids, encoding.offsets, strict=True)
        ]


BiLstmAttnTokenizer.register_for_auto_class()
