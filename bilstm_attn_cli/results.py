"""A row's result, as a line to print and as columns to save."""

from typing import Any

from datasets_scripts.output import Fields


def headline_text(result: Any) -> str:
    if isinstance(result, list):
        return "".join(f"{score:.3f}\t{headline}\n" for headline, score in result)
    return result or ""


def headline_columns(result: Any) -> Fields:
    columns: Fields = {"headline": headline_text(result)}
    for number, (headline, score) in enumerate(result if isinstance(result, list) else [], 1):
        suffix = f"_{number}" if number > 1 else ""
        columns |= {f"headline{suffix}": headline, f"headline{suffix}_score": round(score, 3)}
    return columns


def label_text(result: Any) -> str:
    return f"{' '.join(result.label.split())}\t{result.score:.3f}" if result else ""


def label_columns(result: Any) -> Fields:
    return {"prediction": result.label if result else "", "prediction_score": result and round(result.score, 3)}
