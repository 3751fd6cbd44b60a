#!/usr/bin/env bash
# Trains the bundled model on two CPU cores. The argument holds the folders that model_card.md lists.
# Run again, it goes on where it stopped; delete runs/ to start afresh.
set -euo pipefail
data=${1:?usage: make model DATA=folder}
here=benchmarks/bundled
export OMP_NUM_THREADS=1 ACCELERATE_USE_CPU=true GLOO_SOCKET_IFNAME=lo PYTHONPATH=.

# Each argument is SOURCE:TIMES. A source that is given several times counts as many.
mix() {
    sources=()
    for entry; do
        for _ in $(seq "${entry##*:}"); do sources+=(--data "${entry%:*}"); done
    done
}

train() {
    local step=$1
    shift
    [ -f "runs/$step/curves.png" ] ||
        torchrun --nnodes 1 --nproc_per_node 2 --master_addr 127.0.0.1 --local_addr 127.0.0.1 train.py \
            "${sources[@]}" --recipe "$here/$step.yaml" --output-dir "runs/$step" "$@"
}

python $here/prepare.py "$data" runs/data
mix "$data"/{sports:2,news:1,wide:1,thucnews:2,cnews/cnews.train.txt:3} runs/data/briefs:1
train 1-titles --cuts runs/data/cuts --vectors google-bert/bert-base-chinese --vectors "$data/vectors/zh.300d.txt.gz"
mix "$data"/{sports:1,news:1,wide:1,thucnews:1,cnews/cnews.train.txt:2}
train 2-cuts --from runs/1-titles --cuts=runs/data/{cuts,cuts,more-cuts,more-cuts}

export OMP_NUM_THREADS=2
[ -d runs/3-judged ] || python $here/prefer.py "$data" runs/2-cuts runs/3-judged
[ -d runs/4-ranker ] || python $here/rank.py "$data" runs/3-judged runs/4-ranker
python $here/bundle.py runs/4-ranker
