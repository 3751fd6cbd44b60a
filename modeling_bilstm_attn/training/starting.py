"""The model that a run starts from."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from datasets import Dataset

from ..configuration_bilstm_attn import BiLstmAttnConfig
from ..headlines import HeadlineWriter
from ..modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from ..tokenization_bilstm_attn import BiLstmAttnTokenizer, choose_vocabulary
from .cache import Arrays, remember
from .recipe import Recipe
from .vectors import fit_to_width, load_table

logger = logging.getLogger(__name__)

_VOCABULARY_ROWS = 60_000


def new_tokenizer(rows: Dataset, config: BiLstmAttnConfig) -> BiLstmAttnTokenizer:
    def choose() -> Arrays:
        # An even sample of a large corpus tells the commonest words just as well.
        sample = rows[:: -(-len(rows) // _VOCABULARY_ROWS)]
        tokens = choose_vocabulary(sample["article"], sample["title"], config.vocab_size)
        return {"json": np.frombuffer(json.dumps(tokens).encode(), np.uint8)}

    tokens = json.loads(remember(rows, f"vocabulary of {config.vocab_size}", choose)["json"].tobytes())
    return BiLstmAttnTokenizer.from_tokens(tokens, config.max_source_length)


def new_model(recipe: Recipe, rows: Dataset, vectors: Sequence[Path]) -> HeadlineWriter:
    config = BiLstmAttnConfig(**recipe.model)
    tokenizer = new_tokenizer(rows, config)
    config.vocab_size = len(tokenizer)
    spellings = tokenizer.spellings()
    tables = [load_table(path, [spelling.decode(errors="ignore") for spelling in spellings]) for path in vectors]
    frozen = recipe.freeze_vectors and bool(tables)
    if frozen:
        config.embedding_size = sum(table.shape[1] for table in tables)
    elif recipe.freeze_vectors:
        logger.info("no --vectors to freeze, so the embeddings are learnt")

    model = BiLstmAttnForConditionalGeneration(config)
    model.set_spellings(spellings)
    if tables:
        table = torch.cat(tables, 1) if frozen else fit_to_width(tables, config.embedding_size)
        known = table.any(1)
        model.get_input_embeddings().weight.data[known] = table[known]
        model.get_input_embeddings().requires_grad_(not frozen)
    return HeadlineWriter(model, tokenizer)
