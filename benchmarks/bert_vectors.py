"""Write the embedding table of google-bert/bert-base-chinese as word2vec text, for `train.py --vectors`."""

import argparse
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import safe_open

REPO = "google-bert/bert-base-chinese"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    tokens = Path(hf_hub_download(REPO, "vocab.txt")).read_text("utf-8").removesuffix("\n").split("\n")
    with safe_open(hf_hub_download(REPO, "model.safetensors"), "np") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("w", encoding="utf-8") as file:
        for token, row in zip(tokens, table.tolist(), strict=True):
            if token.strip() and not token.startswith(("##", "[")):
                print(token, *(f"{value:.4f}" for value in row), file=file)


if __name__ == "__main__":
    main()
