"""What a model does when it is loaded, saved and pushed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from transformers import PreTrainedModel

from .card import model_card
from .configuration_bilstm_attn import BiLstmAttnConfig

if TYPE_CHECKING:  # transformers copies the files named like this into a saved folder; importing it would take seconds
    from .pipeline import SummarizationPipeline  # noqa: F401

_PIPELINES = {"summarization": {"impl": "pipeline.SummarizationPipeline", "pt": ["AutoModelForSeq2SeqLM"]}}


class BiLstmAttnPreTrainedModel(PreTrainedModel):
    config: BiLstmAttnConfig
    config_class = BiLstmAttnConfig

    @classmethod
    def from_pretrained(cls, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """As usual, but weights that do not fit the config are an error, where transformers would draw random ones."""
        loaded: Any = super().from_pretrained(*args, output_loading_info=True, **kwargs)
        model, report = loaded
        if odd := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
            raise ValueError(f"the weights and the config do not belong together ({odd[0]} is in only one)")
        model.set_default_length()
        return (model, report) if output_loading_info else model

    def set_default_length(self) -> None:
        """transformers' own 20 tokens would cut headlines short, and its Trainer saves that unless one is set."""
        if not (self.generation_config.max_length or self.generation_config.max_new_tokens):
            self.generation_config.max_length = self.config.max_target_length + 1
        self.generation_config._from_model_config = False  # or its own values would not be loaded again

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        self.config.custom_pipelines = _PIPELINES
        super().save_pretrained(*args, **kwargs)

    def write_card(self, folder: str | Path, repo: str) -> None:
        """Write the folder's README.md: this model's data, settings and scores."""
        Path(folder, "README.md").write_text(model_card(self, repo, self.model_tags or []), "utf-8")

    def _upload_modified_files(self, working_dir: Any, repo_id: str, *args: Any, **kwargs: Any) -> Any:
        self.write_card(working_dir, repo_id)  # in place of push_to_hub's boilerplate, or the last model's scores
        return super()._upload_modified_files(working_dir, repo_id, *args, **kwargs)
