"""`pipeline()` looks for its class in the model's folder."""

from modeling_bilstm_attn.core.pipeline import SummarizationPipeline

__all__ = ["SummarizationPipeline"]
