"""The `evaluate` command, for each task."""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from datasets_scripts.files import InputError
from datasets_scripts.output import check_target
from datasets_scripts.pairs import Tally, read_and_tally

from .opening import check_task, open_model, read_options, task_of


def _show(args: Namespace, report: dict[str, Any], as_text: Callable[[dict[str, Any]], str]) -> bool:
    """Print the report in the first process, and say whether this is it."""
    from modeling_bilstm_attn.sharing import rank

    if rank() == 0:
        print(json.dumps(report, indent=2, ensure_ascii=False) if args.json else as_text(report))
    return rank() == 0


def _answers_and_texts(args: Namespace) -> tuple[list[str], list[str], list[Tally]]:
    sources = [read_and_tally(path, args.split, read_options(args, task_of(args))) for path in args.data]
    pairs = [pair for some, _ in sources for pair in some]
    return [answer for answer, _ in pairs], [text for _, text in pairs], [tally for _, tally in sources]


def _model_name(args: Namespace) -> str:
    if args.model == "bundled":
        return "the bundled model"
    return f"the model {args.model}" + (f" at {args.revision}" if args.revision else "")


def _headlines(args: Namespace) -> None:
    from datasets_scripts.predictions import read_predictions

    titles, articles, sources = _answers_and_texts(args)
    headlines = args.predictions and read_predictions(args.predictions, len(titles), args.encoding)
    from modeling_bilstm_attn.evaluation.report import Author, build_report, format_report, write_report_page
    from modeling_bilstm_attn.evaluation.rouge import rouge_scores
    from modeling_bilstm_attn.predictors.streaming import results_for_scoring

    if headlines:
        author = Author(f"Read from {args.predictions}")
    else:
        writer: Any = open_model(args)
        write = partial(writer.write, check=False, style=args.style)
        written = results_for_scoring(writer, write, articles)
        headlines = [one or "" for one in written]
        author = Author.of_model(writer, _model_name(args), args.style, written.count(None))
    scores = rouge_scores(headlines, titles, args.unit)
    report = build_report(scores, headlines, titles, articles, args.unit)
    if _show(args, report, format_report) and args.report:
        write_report_page(args.report, report, scores, headlines, titles, articles, author, sources)


def _classification(args: Namespace) -> None:
    from modeling_bilstm_attn.evaluation.labels import build_report, format_report, respell
    from modeling_bilstm_attn.predictors.streaming import results_for_scoring

    classifier: Any = open_model(args)
    truths, texts, _ = _answers_and_texts(args)
    choices = results_for_scoring(classifier, partial(classifier.predict, check=False), texts)
    if not {*(truths := respell(truths, classifier.labels))} & {*classifier.labels}:
        raise InputError(f"{args.data[0]}: none of its labels, such as {truths[0][:30]!r}, is one of the model's")
    report = build_report(truths, [choice.label if choice else "" for choice in choices])
    if _show(args, report, format_report) and args.plot:
        from modeling_bilstm_attn.views.plots import plot_confusion

        plot_confusion(list(report["classes"]), report["confusion"], args.plot)


def _forecasting(args: Namespace) -> None:
    from modeling_bilstm_attn.evaluation.forecasts import backtest, build_report, format_report

    if len(args.data) > 1:
        raise InputError("a forecaster is scored on one file at a time")
    forecaster: Any = open_model(args)
    windows = forecaster.read(args.data[0], read_options(args))
    test = backtest(forecaster, windows, args.split)
    if _show(args, build_report(test, forecaster.target), format_report) and args.plot:
        from modeling_bilstm_attn.views.plots import plot_forecast

        ahead = test.truths.shape[1]
        times = windows.series.timeline.axis(test.times, ahead)
        plot_forecast(
            times, test.truths[:, -1], test.forecasts[:, -1], f"{forecaster.target}, {ahead} ahead", args.plot
        )


def evaluate(args: Namespace) -> None:
    for output in filter(None, [args.report, args.plot]):
        check_target(output, [*args.data, *filter(None, [args.predictions])])
    check_task(args, ["headlines"], "report", "style")
    check_task(args, ["classification", "forecasting"], "plot")
    {"headlines": _headlines, "classification": _classification, "forecasting": _forecasting}[task_of(args)](args)
