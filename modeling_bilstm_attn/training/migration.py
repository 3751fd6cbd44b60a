"""Brings a checkpoint of format 1 or 2 up to date: it had no cut decoder, and may have had a ROUGE stage."""

from typing import Any

from torch import Tensor

from ..evaluation.rouge import KINDS

_STAGE_START = "judge."  # a ROUGE stage kept a copy of the weights that it began with


def migrate_state(state: dict[str, Any]) -> bool:
    """Changes `state` in place. Says whether the run had a ROUGE stage."""
    recipe, progress = state["identity"]["recipe"], state["progress"]
    if recipe.get("task", "headlines") != "headlines":
        return False
    recipe["model"]["has_cuts"] = False
    stages, at = recipe["stages"], progress["stage"]
    is_rouge = [stage["objective"] == "rouge" for stage in stages]
    if is_rouge[at : at + 1] == [True]:
        history = [entry for entry in progress["history"] if entry["stage"] <= at]
        best: dict[str, float] = max(
            reversed(history), key=lambda entry: sum(entry[kind] for kind in KINDS), default={}
        )
        progress |= {"step": 0, "share": 0.0, "stale": 0, "history": history, "best": best}
    progress["stage"] = at - sum(is_rouge[:at])
    kept = [stage for stage, rouge in zip(stages, is_rouge, strict=True) if not rouge]
    recipe["stages"] = kept or [stages[0] | {"objective": "likelihood"}]
    return any(is_rouge)


def migrate_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Undoes a ROUGE stage that was under way."""
    start = {name.removeprefix(_STAGE_START): one for name, one in tensors.items() if name.startswith(_STAGE_START)}
    return {f"{role}.{name}": one.clone() for role in ("model", "best") for name, one in start.items()} or tensors


def note_batch_size(state: dict[str, Any]) -> None:
    """Of the stage that is under way. Only a run on a GPU had a loss scale."""
    progress = state["progress"]
    if progress["step"] and not progress.get("scaler") and state["identity"]["recipe"]["mixed_precision"]:
        progress["batch_size"] = state["identity"]["recipe"]["stages"][progress["stage"]]["batch_size"]
