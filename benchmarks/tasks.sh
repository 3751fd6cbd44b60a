#!/usr/bin/env bash
# The figures in docs/classification.md, docs/relations.md and docs/forecasting.md.
# The first argument is a folder with semeval2010/, imdb/, cnews/, soil/ and vectors/; the others are recipes.
set -euo pipefail
data=${1:?usage: tasks.sh DATA RECIPE...}
shift
glove=(--vectors "$data/vectors/glove.6B.50d.txt.gz")
bert=(--vectors google-bert/bert-base-uncased)
tables=("${bert[@]}" --vectors FacebookAI/roberta-base --vectors openai-community/gpt2)
mkdir -p runs

# Arguments: the run's name, the data, then options for training.
score() {
    local name=$1 source=$2 start=$SECONDS
    shift 2
    bilstm-attn train --recipe "$recipe" --data "$source" --output-dir "runs/$name" --overwrite "$@" 2>"runs/$name.log"
    echo "== $name: trained in $((SECONDS - start)) s"
    bilstm-attn evaluate --model "runs/$name" --data "$source" --plot "runs/$name.png"
}

for recipe; do
    case $recipe in
    att-blstm | relations)
        [ "$recipe" = relations ] && vectors=("${glove[@]}" "${tables[@]}") || vectors=("${glove[@]}" "${bert[@]}")
        for seed in ${SEEDS:-0 1 2}; do score "$recipe-$seed" "$data/semeval2010" --seed "$seed" "${vectors[@]}"; done
        ;;
    sentiment) score "$recipe" "$data/imdb" "${glove[@]}" "${tables[@]}" ;;
    imdb-*) score "$recipe" "$data/imdb" ;;
    classify)
        # These two have different topics, so they are pooled, and every fifth line is for testing.
        mkdir -p runs/topics
        awk '{ print > ("runs/topics/" (NR % 5 ? "train" : "test") ".txt") }' "$data"/cnews/cnews.{train,val}.txt
        score cnews runs/topics
        ;;
    forecast*)
        for run in vwc_5cm-1 vwc_5cm-24 tavg-24; do
            score "$recipe-$run" "$data/soil/kings_creek_2022_2023_hourly.csv" --target-column "${run%-*}" --horizon "${run#*-}"
        done
        ;;
    *) echo "no figures for $recipe" >&2 && exit 2 ;;
    esac
done
