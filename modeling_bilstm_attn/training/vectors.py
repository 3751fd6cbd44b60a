"""Starting embeddings from word vectors."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from datasets_scripts.vectors import read_vectors

from ..modeling_bilstm_attn import EMBEDDING_STD

logger = logging.getLogger(__name__)


def load_table(path: Path, tokens: Sequence[str]) -> Tensor:
    """[tokens, width]: a token's own vector, else the mean of its characters', else zeros. Logs the coverage."""
    vectors = read_vectors(path, {part for token in tokens for part in (token, token.lower(), *token.lower())})
    table = np.zeros((len(tokens), len(next(iter(vectors.values())))), np.float32)
    whole = built = 0
    for row, token in zip(table, tokens, strict=True):
        if (vector := vectors.get(token, vectors.get(token.lower()))) is not None:
            row[:], whole = vector, whole + 1
        elif parts := [vectors[character] for character in token.lower() if character in vectors]:
            row[:], built = np.mean(parts, 0), built + 1
    message = "%s: coverage %.1f%% (%d of %d tokens), and %d more built from their characters"
    logger.info(message, path, 100 * whole / len(tokens), whole, len(tokens), built)
    return torch.from_numpy(table)


def fit_to_width(tables: Sequence[Tensor], width: int) -> Tensor:
    """The tables side by side, reduced to their main `width` directions and scaled like new embeddings."""
    centred = []
    for table in tables:
        known = table.any(1)
        centred.append(F.normalize(table - table[known].mean(0)) * known[:, None])
    joined = torch.cat(centred, 1)
    joined = F.pad(joined, (0, max(0, width - joined.shape[1])))
    directions = torch.linalg.eigh(joined.T @ joined)[1][:, -width:]
    rotation = torch.linalg.qr(torch.randn(width, width))[0]  # spreads the variance over all features
    return F.normalize(joined @ directions @ rotation) * width**0.5 * EMBEDDING_STD
