"""Pictures, as PNG files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from numpy.typing import NDArray

from datasets_scripts.output import replacing

from .explanation import Explanation

_COPIED, _WRITTEN = "#d9730d", "#2f80ed"
_HEATMAP_COLUMNS = 60
_LATIN_FONT = "DejaVu Sans"  # comes with matplotlib


def _legible(labels: Sequence[str]) -> tuple[list[str], list[str]]:
    """Font families for the labels, and the labels with a code point for any symbol that those lack."""

    def lacking(path: str, characters: Iterable[str]) -> set[str]:
        font = font_manager.get_font(path)
        return {character for character in characters if not font.get_char_index(ord(character))}

    families, missing = [_LATIN_FONT], lacking(font_manager.findfont(_LATIN_FONT), "".join(labels))
    for path in sorted(font_manager.findSystemFonts()):  # not matplotlib's own list, which misses newer fonts
        with suppress(RuntimeError, OSError):  # a font that FreeType cannot open
            if missing and (fewer := lacking(path, missing)) != missing and "emoji" not in path.lower():
                font_manager.fontManager.addfont(path)
                families, missing = [*families, font_manager.get_font(path).family_name], fewer
    if letters := sorted(character for character in missing if "\u4e00" <= character <= "\u9fff"):
        raise ValueError(
            f"no installed font can draw {letters[0]}; install one, as with `apt install fonts-noto-cjk`, "
            "or copy a Chinese font to ~/.fonts"
        )
    return families, [label.translate({ord(one): f"U+{ord(one):X}" for one in missing}) for label in labels]


@contextmanager
def _figure(path: Path, size: tuple[float, float], families: Sequence[str] = (_LATIN_FONT,)) -> Iterator[Figure]:
    with rc_context({"font.family": families, "text.parse_math": False, "text.usetex": False}):
        yield (figure := Figure(size, dpi=130, layout="constrained"))
        with replacing(path) as draft:
            figure.savefig(draft, format="png")


def plot_curves(history: Sequence[dict[str, float]], path: Path) -> None:
    panels = {"Loss": ("loss", "validation_loss"), "Validation ROUGE": ("rouge1", "rouge2", "rougeL")}
    with _figure(path, (9, 3.4)) as figure:
        for axes, (title, names) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            for name in names:
                points = [(entry["total_steps"], entry[name]) for entry in history if name in entry]
                axes.plot(*zip(*points, strict=True), marker=".", label=name)
            for before, entry in pairwise(history):
                if entry["stage"] > before["stage"] > 0:
                    axes.axvline(before["total_steps"], color="grey", linestyle=":")
            axes.set(title=title, xlabel="step")
            axes.legend(frameon=False)


def plot_heatmap(explanation: Explanation, path: Path) -> None:
    """A row for each word. Of a long article, the pieces that were looked at most."""
    words = [word for word in explanation.words if word.text.strip()]
    weights = np.array([word.attention for word in words])
    visible = [i for i in np.argsort(-weights.max(0)) if explanation.pieces[i].strip()]
    columns = sorted(visible[:_HEATMAP_COLUMNS])
    families, labels = _legible([*(word.text for word in words), *(explanation.pieces[i].strip() for i in columns)])
    with _figure(path, (2.5 + 0.22 * len(columns), 1.8 + 0.28 * len(words)), families) as figure:
        axes = figure.subplots()
        figure.colorbar(axes.imshow(weights[:, columns], "Oranges", vmin=0, vmax=1, aspect="auto"), pad=0.01)
        axes.set_yticks(range(len(words)), labels[: len(words)])
        upright = [label if label.isascii() else "\n".join(label) for label in labels[len(words) :]]
        axes.set_xticks(range(len(columns)), upright, fontsize=9)
        for label, word in zip(axes.get_yticklabels(), words, strict=True):
            label.set_color(_COPIED if word.copied > 0.5 else _WRITTEN)
        axes.set_title("Attention. Orange words were copied, blue ones written.", fontsize=10)


def plot_words(words: Sequence[str], vectors: NDArray[Any], path: Path) -> None:
    """On the vectors' two main directions."""
    if len(words) < 2:
        raise ValueError("a plot needs two or more words")
    centred = vectors - vectors.mean(0)
    points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    families, labels = _legible(words)
    with _figure(path, (7, 6), families) as figure:
        axes = figure.subplots()
        axes.scatter(points[:, 0], points[:, -1], color=_WRITTEN)
        for label, point in zip(labels, points, strict=True):
            axes.annotate(label, (point[0], point[-1]), (5, 5), textcoords="offset points", fontsize=12)
        axes.set(xticks=[], yticks=[], xmargin=0.15, ymargin=0.1)
