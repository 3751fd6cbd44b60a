"""What a model of any task does when it is made, loaded and pushed."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from huggingface_hub import CommitOperationAdd, HfApi
from torch import nn
from transformers import PreTrainedModel
from transformers import initialization as init

from .card import Blurb, model_card
from .card_readme import add_card, fetch_readme

T = TypeVar("T")

EMBEDDING_STD = 0.3


class BiLstmAttnPreTrainedModel(PreTrainedModel):
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    gradient_checkpointing = False
    auto_model = ""  # where `AutoModel` finds its class in a saved folder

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

    def checkpointed(self, function: Callable[..., T], *args: Any) -> T:
        """`function(*args)`. Under gradient checkpointing its activations are not kept, but worked out again."""
        if not (self.gradient_checkpointing and self.training and torch.is_grad_enabled()):
            return function(*args)
        # The reentrant kind would lose the gradients of whatever is not a bare tensor.
        result: T = self._gradient_checkpointing_func(function, *args, use_reentrant=False)
        return result

    def blurb(self) -> Blurb:
        raise NotImplementedError

    def write_card(self, folder: str | Path, repo: str, tags: Sequence[str] = ()) -> None:
        """Put this model's data, settings and scores into the folder's README.md, and keep what else that says."""
        add_card(folder, *model_card(self, self.blurb(), repo, tags))

    def save_pretrained(self, save_directory: Any, *args: Any, push_to_hub: bool = False, **kwargs: Any) -> None:
        if self.auto_model:  # transformers enters only the class that is saved
            self.config.auto_map = (getattr(self.config, "auto_map", None) or {}) | {"AutoModel": self.auto_model}
        if not push_to_hub:
            return super().save_pretrained(save_directory, *args, **kwargs)
        where = {key: kwargs.pop(key) for key in ("private", "token", "commit_message", "create_pr") if key in kwargs}
        repo_id = kwargs.pop("repo_id", Path(save_directory).name)
        super().save_pretrained(save_directory, *args, **kwargs)
        self.push_to_hub(repo_id, **where)

    def push_to_hub(  # type: ignore[override]
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        revision: str | None = None,
        max_shard_size: int | str = "50GB",
        tags: str | Sequence[str] | None = None,
        **commit: Any,
    ) -> str:
        """As usual, but the card tells of this model, and the repository's own README is kept."""
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        with tempfile.TemporaryDirectory() as folder:
            fetch_readme(folder, repo_id, token=token, revision=revision)
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            self.write_card(folder, repo_id, [tags] if isinstance(tags, str) else tags or ())
            if revision and not revision.startswith("refs/pr"):
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            return commit_folder(api, folder, repo_id, revision=revision, **commit)


def commit_folder(api: HfApi, folder: str, repo: str, commit_message: str | None = None, **options: Any) -> Any:
    """In one commit, so that the repository is never half a model."""
    files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file()]
    additions = [CommitOperationAdd(path.relative_to(folder).as_posix(), path) for path in files]
    return api.create_commit(repo, additions, commit_message=commit_message or "Upload the model", **options)
