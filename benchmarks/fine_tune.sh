#!/usr/bin/env bash
# Fine-tuning against training from nothing, on the first 300 pairs of CSL. The argument is the csl folder.
set -euo pipefail
csl=${1:?usage: fine_tune.sh CSL_FOLDER}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
head -300 "$csl/train.tsv" > "$work/train.tsv"
cp "$csl/dev.tsv" "$work"

python train.py --data "$work" --output-dir "$work/tuned" --from bundled
python train.py --data "$work" --output-dir "$work/new"
for model in modeling_bilstm_attn/pretrained "$work/tuned" "$work/new"; do
    for style in free cut; do
        echo "$model, $style"
        python evaluate.py --model "$model" --data "$csl" --style $style
    done
done
