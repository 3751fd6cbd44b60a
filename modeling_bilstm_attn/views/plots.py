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
_MOST_CLASSES = 40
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


def plot_curves(history: Sequence[dict[str, float]], scores: Sequence[str], path: Path) -> None:
    panels = {"Loss": ("loss", "validation_loss"), "Validation scores": scores}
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
        key = "" if explanation.of_label else " Orange words were copied, blue ones written."
        axes.set_title(f"{'Where it was cut from' if explanation.of_cut else 'Attention'}.{key}", fontsize=10)


def plot_confusion(classes: Sequence[str], confusion: Sequence[Sequence[int]], path: Path) -> None:
    """Shaded by the share of each true class. Of many classes, the commonest."""
    counts = np.array(confusion)
    shown = np.sort(np.argsort(-counts.sum(1), kind="stable")[:_MOST_CLASSES])
    shares = (counts / counts.sum(1, keepdims=True).clip(1))[np.ix_(shown, shown)]
    families, labels = _legible([classes[i][:30] for i in shown])
    side = 2.5 + 0.36 * len(shown) + 0.06 * max(map(len, labels))
    with _figure(path, (side, side), families) as figure:
        axes = figure.subplots()
        axes.imshow(shares, "Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts[np.ix_(shown, shown)]):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count or ""), ha="center", va="center", fontsize=8, color=colour)
        axes.set_xticks(range(len(shown)), labels, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(shown)), labels)
        axes.set(xlabel="predicted", ylabel="true")


def plot_forecast(times: NDArray[Any], truths: NDArray[Any], forecasts: NDArray[Any], title: str, path: Path) -> None:
    """All of it, and below, the steps around the largest change."""
    families, (title,) = _legible([title])
    middle = int(np.nan_to_num(np.abs(np.diff(truths, prepend=truths[0]))).argmax())
    with _figure(path, (10, 5.5), families) as figure:
        whole, close = figure.subplots(2)
        for axes, part in ((whole, slice(None)), (close, slice(max(0, middle - 36), middle + 72))):
            axes.plot(times[part], truths[part], color="black", linewidth=1.4, label="truth")
            axes.plot(times[part], forecasts[part], color=_COPIED, linewidth=0.9, label="forecast")
        whole.set(title=title)
        whole.legend(frameon=False)
        close.set(title="Around the largest change")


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
