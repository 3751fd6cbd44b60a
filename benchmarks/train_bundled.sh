#!/usr/bin/env bash
# Trains the bundled model on two CPU cores. The argument is a folder with sports/, news/, cnews/ and vectors/.
set -euo pipefail
data=${1:?usage: make model DATA=folder}
export OMP_NUM_THREADS=1 ACCELERATE_USE_CPU=true GLOO_SOCKET_IFNAME=lo

# Each argument is SOURCE:TIMES. A source that is given several times counts as many.
mix() {
    sources=()
    for entry; do
        for _ in $(seq "${entry#*:}"); do sources+=(--data "$data/${entry%:*}"); done
    done
}

train() {
    torchrun --nnodes 1 --nproc_per_node 2 --master_addr 127.0.0.1 --local_addr 127.0.0.1 \
        train.py --overwrite "${sources[@]}" "$@"
}

mix sports:2 news:1 cnews/cnews.train.txt:3
train --recipe benchmarks/bundled-1.yaml --vectors google-bert/bert-base-chinese \
    --vectors "$data/vectors/zh.300d.txt.gz" --output-dir runs/stage1
mix sports:5 news:1 cnews/cnews.train.txt:8
train --recipe benchmarks/bundled-2.yaml --from runs/stage1 --output-dir runs/stage2
python benchmarks/bundle.py runs/stage2
