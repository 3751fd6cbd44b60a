"""Starting embeddings, from a file of word vectors or from a transformer's embedding table."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedModel

from datasets_scripts.files import is_hub_id
from datasets_scripts.vectors import read_vectors

from ..core.modeling_base import EMBEDDING_STD
from ..hub.errors import hub_errors

logger = logging.getLogger(__name__)

_TABLE = re.compile(r"(?:word_embeddings|embed_tokens|wte|shared)\.weight$")
_CHINESE = re.compile("[\u3400-\u9fff]")


def _is_model(source: str | Path) -> bool:
    return Path(source).is_dir() or is_hub_id(source)


def _model_file(source: str | Path, name: str) -> str:
    if Path(source).is_dir():
        if not Path(source, name).is_file():
            raise ValueError(f"{source}: not a file of vectors, nor a model folder with {name}")
        return str(Path(source, name))
    with hub_errors(str(source)):
        return str(hf_hub_download(Path(source).as_posix(), name))


def source_digest(source: str | Path) -> str:
    with open(_model_file(source, "model.safetensors") if _is_model(source) else source, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _open_table(source: str | Path) -> tuple[Tokenizer, Tensor]:
    files = [_model_file(source, name) for name in ("tokenizer.json", "model.safetensors")]
    try:
        with safe_open(files[1], "pt") as weights:
            (name,) = filter(_TABLE.search, weights.keys())
            return Tokenizer.from_file(files[0]), weights.get_tensor(name).float()
    except Exception as error:  # a damaged file raises anything: `tokenizers` has no narrower type
        raise ValueError(f"{source}: cannot read one table of embeddings and its tokenizer ({error})") from error


def known_words(source: str | Path, count: int) -> list[str]:
    """Its first words, which are usually its commonest."""
    if not _is_model(source):
        return list(read_vectors(Path(source), [], first=count))
    tokenizer = _open_table(source)[0]
    spelt = tokenizer.decode_batch([[index] for index in range(tokenizer.get_vocab_size())])
    words = [word[1:] for word in spelt if word.startswith(" ")]  # if that is how it marks them
    return [word for word in (words if 4 * len(words) > len(spelt) else spelt) if word.isalnum()][:count]


def _from_model(source: str | Path, tokens: Sequence[str]) -> tuple[Tensor, int]:
    tokenizer, table = _open_table(source)
    tokenizer.no_padding()
    special = {index for index, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    encoded = tokenizer.encode_batch_fast([f" {token}" for token in tokens])  # to GPT-2, a word opens with a space
    pieces = [[index for index in one.ids if index not in special] for one in encoded]
    starts = torch.tensor([0, *map(len, pieces[:-1])]).cumsum(0)
    flat = torch.tensor([index for some in pieces for index in some], dtype=torch.long)
    return F.embedding_bag(flat, table, starts), sum(len(some) == 1 for some in pieces)


def _from_file(path: Path, tokens: Sequence[str]) -> tuple[Tensor, int]:
    vectors = read_vectors(path, {part for token in tokens for part in (token, token.lower(), *token)})
    table, whole = np.zeros((len(tokens), len(next(iter(vectors.values())))), np.float32), 0
    for row, token in zip(table, tokens, strict=True):
        if (vector := vectors.get(token, vectors.get(token.lower()))) is not None:
            row[:], whole = vector, whole + 1
        elif parts := [vectors[character] for character in _CHINESE.findall(token) if character in vectors]:
            row[:] = np.mean(parts, 0)
    return torch.from_numpy(table), whole


def load_table(source: str | Path, tokens: Sequence[str]) -> Tensor:
    """[tokens, width]: a token's own vector, else the mean of its parts', else zeros. Logs the coverage."""
    table, whole = _from_model(source, tokens) if _is_model(source) else _from_file(Path(source), tokens)
    message = "%s: coverage %.1f%% (%d of %d tokens), and %d more built from their parts"
    logger.info(message, source, 100 * whole / len(tokens), whole, len(tokens), table.any(1).sum() - whole)
    return table


def fit_to_width(tables: Sequence[Tensor], width: int) -> Tensor:
    """The tables side by side, reduced to their main `width` directions and scaled like new embeddings."""
    centred = []
    for table in tables:
        known = table.any(1)
        centred.append(F.normalize(table - table[known].mean(0).nan_to_num()) * known[:, None])
    joined = torch.cat(centred, 1)
    joined = F.pad(joined, (0, max(0, width - joined.shape[1])))
    directions = torch.linalg.eigh(joined.T @ joined)[1][:, -width:]
    rotation = torch.linalg.qr(torch.randn(width, width))[0]  # spreads the variance over all features
    return F.normalize(joined @ directions @ rotation) * width**0.5 * EMBEDDING_STD


def start_embeddings(model: PreTrainedModel, table: Tensor) -> None:
    """A token with no vector keeps its random one."""
    known = table.any(1)
    model.get_input_embeddings().get_parameter("weight").data[known] = table[known]
