"""Headlines scored against the editors' titles, the lead baseline and the guarantees."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..cleaning import clean
from ..rules import FAULTS, Rules
from .metric import ChineseRouge
from .rouge import KINDS

LEAD_CHARACTERS = 40


def _count_faults(headlines: Sequence[str], articles: Sequence[Rules]) -> dict[str, int]:
    counts = Counter(
        fault for text, rules in zip(headlines, articles, strict=True) for fault in set(rules.faults(text))
    )
    return {fault: counts[fault] for fault in FAULTS}


def build_report(
    headlines: Sequence[str], titles: Sequence[str], articles: Sequence[str], unit: str = "char"
) -> dict[str, Any]:
    rules = [Rules(clean(article)) for article in articles]
    metric = ChineseRouge()
    report: dict[str, Any] = metric.compute(predictions=headlines, references=titles, unit=unit, interval=True)
    lead = metric.compute(predictions=[one.article[:LEAD_CHARACTERS] for one in rules], references=titles, unit=unit)
    return report | {
        "articles": len(articles),
        "lead": {kind: lead[kind] for kind in KINDS},
        "faults": _count_faults(headlines, rules),
        "editors_faults": _count_faults([clean(title, is_article=False) for title in titles], rules),
    }


def format_report(report: dict[str, Any]) -> str:
    total = report["articles"]
    scores = {
        "": ["ROUGE-1", "ROUGE-2", "ROUGE-L"],
        "headlines": [f"{report[kind]:.2f}" for kind in KINDS],
        "  95% interval": ["{:.1f}-{:.1f}".format(*report["interval"][kind]) for kind in KINDS],
        f"first {LEAD_CHARACTERS} characters": [f"{report['lead'][kind]:.2f}" for kind in KINDS],
    }
    faults = {"rule broken": ["headlines", "editors"]} | {
        fault: [f"{report[key][fault]} ({report[key][fault] / total:.1%})" for key in ("faults", "editors_faults")]
        for fault in report["faults"]
    }
    tables = [
        "\n".join(f"{name:<20}" + "".join(f"{cell:>14}" for cell in cells) for name, cells in table.items())
        for table in (scores, faults)
    ]
    return "\n\n".join([f"{total} articles; ROUGE F1 in percent, unit: {report['unit']}", *tables])
