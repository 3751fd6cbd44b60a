"""A classifier or a forecaster through each interface, on small and large input."""

import argparse
import json
import tempfile
from pathlib import Path

import transformers
from waits import CLI, call, command

from datasets_scripts.corpus import load_split
from datasets_scripts.rows import ReadOptions
from modeling_bilstm_attn import Classifier, Forecaster
from modeling_bilstm_attn.predictors.opening import open_any


def labels(classifier: Classifier, model: Path, data: Path) -> None:
    texts = load_split(data, "test", ReadOptions(task="classification")).shuffle(0)[:2000]["text"]
    pipeline = transformers.pipeline("text-classification", model=str(model))
    for name, predict in (("Classifier", classifier.predict), ("pipeline", pipeline)):
        predict(texts[-1:])
        call(f"{name}, 100 texts one at a time", lambda predict=predict: [predict([text]) for text in texts[:100]])
        call(f"{name}, {len(texts)} texts", lambda predict=predict: predict(texts))
    with tempfile.TemporaryDirectory() as folder:
        for some in (texts[:1], texts):
            (file := Path(folder, "texts.jsonl")).write_text("\n".join(json.dumps({"text": text}) for text in some))
            command(f"predict, {len(some)} texts", [*CLI, "predict", "--model", model, file])


def series(forecaster: Forecaster, model: Path, data: Path) -> None:
    forecaster.predict(data)
    call("Forecaster, reading the file and forecasting", lambda: forecaster.predict(data))
    windows = forecaster.read(data)
    call(f"Forecaster, {len(windows.origins())} windows", lambda: forecaster.forecast_from(windows, windows.origins()))
    command("predict", [*CLI, "predict", "--model", model, data])
    command("evaluate", [*CLI, "evaluate", "--model", model, "--data", data])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    transformers.logging.disable_progress_bar()
    predictor = open_any(args.model)
    (labels if isinstance(predictor, Classifier) else series)(predictor, args.model, args.data)


if __name__ == "__main__":
    main()
