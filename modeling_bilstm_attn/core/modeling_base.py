"""What a model of any task does when it is made, loaded and pushed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers import initialization as init

from .card import Blurb, model_card
from .card_readme import add_card, fetch_readme, read_readme

EMBEDDING_STD = 0.3


class BiLstmAttnPreTrainedModel(PreTrainedModel):
    accepts_loss_kwargs = False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=EMBEDDING_STD)
        elif isinstance(module, nn.Linear | nn.LSTM):
            bound = (module.in_features if isinstance(module, nn.Linear) else module.hidden_size) ** -0.5
            for parameter in module.parameters():
                init.uniform_(parameter, -bound, bound)
        else:
            super()._init_weights(module)

    @classmethod
    def from_pretrained(cls, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """As usual, but weights that do not fit the config are an error, where transformers would draw random ones."""
        loaded: Any = super().from_pretrained(*args, output_loading_info=True, **kwargs)
        model, report = loaded
        if odd := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
            raise ValueError(f"the weights and the config do not belong together ({odd[0]} is in only one)")
        model.set_defaults()
        return (model, report) if output_loading_info else model

    def set_defaults(self) -> None:
        """Whatever a loaded model needs beyond its files."""

    def blurb(self) -> Blurb:
        raise NotImplementedError

    def write_card(self, folder: str | Path, repo: str, tags: Sequence[str] = ()) -> None:
        """Put this model's data, settings and scores into the folder's README.md, and keep what else that says."""
        add_card(folder, *model_card(self, self.blurb(), repo, tags))

    def _upload_modified_files(self, working_dir: Any, repo_id: str, *args: Any, **kwargs: Any) -> Any:
        # transformers has left its own copy of the main branch's README, or an empty form, with the caller's tags.
        tags = read_readme(working_dir)[0].get("tags", [])
        fetch_readme(working_dir, repo_id, token=kwargs.get("token"), revision=kwargs.get("revision"))
        self.write_card(working_dir, repo_id, tags)
        return super()._upload_modified_files(working_dir, repo_id, *args, **kwargs)
