"""The classifier's heads against their equations, its metrics against official results, and the whole task."""

import json
import re
import subprocess
import sys

import pytest
import torch
from conftest import DATA, ROOT, made_up_relations, made_up_reviews, needs_data, write_jsonl
from huggingface_hub import ModelCard
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, pipeline

from modeling_bilstm_attn import BiLstmAttnClassifierConfig, Classifier
from modeling_bilstm_attn.evaluation.labels import build_report, relation_f1
from modeling_bilstm_attn.training import checkpoint, loop
from modeling_bilstm_attn.training.optimizers import RowAdadelta
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks.classification import AdversarialLoss
from modeling_bilstm_attn.training.vectors import load_table
from modeling_bilstm_attn.views.explanation import explain_label

HEADS = ["pooled", "att-blstm", "flat", "self-attention"]


def small(name="classify", **stage):
    recipe = Recipe.load(name)
    recipe.model |= {"embedding_size": 16, "encoder_size": 12, "max_source_length": 24}
    recipe.model["pair_weights"] = min(recipe.model.get("pair_weights", 0), 2000)
    changes = {"epochs": 5, "min_steps": 1, "warmup_steps": 1, "validations": 2, "batch_size": 16} | stage
    recipe.stages = [recipe.stages[0].model_copy(update=changes | {"cuda_batch_size": None})]
    return recipe.model_copy(update={"mixed_precision": False})


def new_model(**values):
    torch.manual_seed(0)
    sizes = {"vocab_size": 30, "embedding_size": 6, "encoder_size": 5, "max_source_length": 8, "num_labels": 3}
    return AutoModelForSequenceClassification.from_config(BiLstmAttnClassifierConfig(**sizes | values)).eval()


def states_of(model, ids):
    x = model.embeddings(ids)
    return model.lstm.forwards(x)[0], model.lstm.backwards(x.flip(0))[0].flip(0)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("reviews") / "reviews.jsonl", made_up_reviews(400))


@pytest.fixture(scope="module")
def trained(data):
    train([data], data.parent / "model", small(learning_rate=0.02))
    return data.parent / "model"


def test_att_blstm_follows_its_equations():
    model, ids = new_model(head="att-blstm"), torch.tensor([7, 8, 9, 10])
    h = sum(states_of(model, ids)).T
    alpha = (model.pooling.energy.weight @ h.tanh()).softmax(1)
    output = model(torch.tensor([[7, 8, 9, 10, 0, 0]]), output_attentions=True)
    torch.testing.assert_close(output.logits, model.output((h @ alpha.T).tanh().T))
    torch.testing.assert_close(output.attentions[0][0, 0, :, :4], alpha)


def test_the_flattening_heads_follow_their_equations():
    ids, model = torch.tensor([7, 8, 9]), new_model(head="flat")
    expected = model.output(torch.cat([torch.zeros(5, 6), model.embeddings(ids)]).flatten())
    torch.testing.assert_close(model(ids[None]).logits[0], expected)
    model = new_model(head="self-attention")
    h = torch.cat(states_of(model, ids), 1)
    expected = model.output(torch.cat([torch.zeros(5, 10), (h @ h.T).softmax(1) @ h]).flatten())
    torch.testing.assert_close(model(ids[None]).logits[0], expected)


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_nothing_and_long_input_is_cut(head, side):
    model = new_model(head=head, truncation_side=side, pair_weights=300)
    nn.init.normal_(model.pairs.table)
    rows = [list(range(6, 6 + length)) for length in (0, 1, 5, 12)]
    alone = torch.cat([model(torch.tensor([row[-8:] if side == "left" else row[:8]])).logits for row in rows])
    for pad in (lambda row: row + [0] * (12 - len(row)), lambda row: [0] * (12 - len(row)) + row):
        torch.testing.assert_close(model(torch.tensor([*map(pad, rows)])).logits, alone)


def test_the_pair_model_counts_each_token_and_pair_once():
    pairs, ids = new_model(pair_weights=300).pairs, torch.tensor([[7, 8, 7, 8, 0]])
    nn.init.ones_(pairs.table)
    torch.testing.assert_close(pairs(ids, ids > 0), torch.full((1, 3), 1.5 * 5**0.5))  # 7, 8, (start 7), (7 8), (8 7)


def test_row_adadelta_equals_torchs_on_the_rows_in_use():
    tables = [nn.Embedding.from_pretrained(torch.ones(3000, 2), freeze=False) for _ in range(2)]
    for table, kind in zip(tables, (RowAdadelta, torch.optim.Adadelta), strict=True):
        optimizer = kind(table.parameters(), weight_decay=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            table(torch.tensor([4, 9, 4])).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(tables[0].weight[[4, 9]], tables[1].weight[[4, 9]])
    assert tables[0].weight[4, 0] < tables[0].weight[5, 0] == 1


def test_the_adversarial_loss_is_above_the_plain_one():
    model, ids, labels = new_model(), torch.tensor([[7, 8, 9], [10, 11, 0]]), torch.tensor([0, 2])
    plain, moved = (AdversarialLoss(model.train(), by)(input_ids=ids, labels=labels)["loss"] for by in (0, 0.5))
    assert moved > plain + 0.01
    torch.testing.assert_close(plain, model(ids, labels=labels).loss)


def test_the_report_by_hand():
    report = build_report([*"aaab"], [*"aabb"])
    assert (report["accuracy"], report["confusion"]) == (75, [[2, 1], [0, 1]])
    assert report["classes"]["b"] == pytest.approx({"precision": 50, "recall": 100, "f1": 200 / 3, "texts": 1})
    assert report["macro_f1"] == pytest.approx((80 + 200 / 3) / 2)


def test_a_relation_the_wrong_way_round_is_wrong_and_other_is_left_out():
    truths = ["A(e1,e2)", "A(e1,e2)", "B(e2,e1)", "Other", "Other"]
    assert relation_f1(truths, ["A(e1,e2)", "A(e2,e1)", "B(e2,e1)", "B(e2,e1)", "Other"]) == pytest.approx(
        (50 + 200 / 3) / 2
    )


@needs_data
@pytest.mark.parametrize("number", [1, 2, 3, 5])
def test_the_official_scorers_results(number):
    key, answers, result = (
        DATA / f"semeval2010/scored/{name}{number}.txt" for name in ("answer_key", "proposed_answer", "result_scores")
    )
    key, answers = (dict(map(str.split, path.read_text().splitlines())) for path in (key, answers))
    official = re.search(r"macro-averaged F1 = +([\d.]+)% >>>", result.read_text())[1]
    assert f"{relation_f1(list(key.values()), [answers.get(name, '') for name in key]):.2f}" == official


@pytest.mark.parametrize("name", ["sentiment", "imdb-embeddings", "imdb-attention"])
def test_each_recipe_learns(data, tmp_path, name):
    assert (
        train([data], tmp_path, small(name, learning_rate=0.01, epochs=8, adversarial=0.3 * (name == "sentiment")))[-1][
            "accuracy"
        ]
        >= 90
    )


@pytest.mark.parametrize(("name", "rate"), [("att-blstm", 5), ("relations", 0.02)])
def test_relations_from_the_official_files_to_the_answer_file(run, tmp_path, name, rate):
    (tmp_path / "TRAIN_FILE.TXT").write_text(made_up_relations(400))
    (tmp_path / "TEST_FILE_FULL.TXT").write_text(key := made_up_relations(30, seed=1))
    train([tmp_path], model := tmp_path / "model", small(name, learning_rate=rate, epochs=12, adversarial=0))
    assert json.loads(run("evaluate", "--model", model, "--data", tmp_path, "--json")[1])["relation_f1"] == 100
    (bare := tmp_path / "bare.txt").write_text("\n".join(key.splitlines()[::4]) + '\n9000\t"No entities."')
    status, _, err = run("predict", "--model", model, bare, "--output", tmp_path / "answers.txt")
    assert (status, "bare.txt:31: a relation needs <e1>" in err) == (1, True)
    assert (tmp_path / "answers.txt").read_text().splitlines() == [
        f"{8001 + i}\t{label}" for i, label in enumerate(key.splitlines()[1::4])
    ]
    with pytest.raises(ValueError, match="needs <e1>"):
        pipeline("text-classification", model=str(model))("No entities.")


def test_python_the_pipeline_and_the_command_line_agree(run, trained, tmp_path):
    rows = [*made_up_reviews(40, seed=1), {"text": "Lovely<br />" + "the " * 200, "label": "good"}]
    texts = [row["text"] for row in rows]
    choices = Classifier.from_pretrained(trained).predict(texts)
    assert [label for label, _ in choices] == [row["label"] for row in rows]
    for size in (1, 8):
        piped = pipeline("text-classification", model=str(trained))(texts, batch_size=size)
        assert [(one["label"], pytest.approx(one["score"], abs=1e-3)) for one in piped] == choices
    source = write_jsonl(tmp_path / "a.jsonl", rows)
    printed = [line.split("\t") for line in run("predict", "--model", trained, source)[1].splitlines()]
    assert [(label, pytest.approx(float(score), abs=2e-3)) for label, score in printed] == choices
    run("predict", "--model", trained, source, "--output", tmp_path / "b.jsonl")
    saved = json.loads((tmp_path / "b.jsonl").read_text().splitlines()[0])
    assert saved == rows[0] | {
        "prediction": choices[0].label,
        "prediction_score": pytest.approx(choices[0].score, abs=2e-3),
    }


def test_evaluation_ignores_letter_case_and_draws_the_confusion(run, trained, tmp_path):
    rows = [row | {"label": row["label"].upper()} for row in made_up_reviews(20, seed=1)] + [
        {"text": "lovely", "label": "$x^$"}
    ]
    options = "--json", "--plot", tmp_path / "confusion.png"
    report = json.loads(
        run("evaluate", "--model", trained, "--data", write_jsonl(tmp_path / "a.jsonl", rows), *options)[1]
    )
    assert (report["accuracy"], report["confusion"][0]) == (pytest.approx(2000 / 21), [0, 0, 1])
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("text", "cue"), [("The film was <b>dreadful, and so", "dreadful"), ("电影精彩演员", "精彩")])
def test_explain_points_at_the_cue(run, trained, tmp_path, text, cue):
    explanation = explain_label(Classifier.from_pretrained(trained), text)
    assert "".join(explanation.pieces) == text
    assert dict(zip(explanation.pieces, explanation.words[0].attention, strict=True))[cue] > 0.5
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert run("explain", "--model", trained, tmp_path / "a.txt", "--output", tmp_path / "a.html")[0] == 0
    assert "<b>" not in (page := (tmp_path / "a.html").read_text("utf-8"))
    assert explanation.words[0].text in page


def test_a_pushed_classifier_works_without_the_package(hub, run, trained):
    assert run("push", trained, "me/reviews")[0] == 0
    card = ModelCard(hub.repos["model", "me/reviews"].files["README.md"].decode())
    assert (card.data.pipeline_tag, card.data.eval_results[0].metric_type) == ("text-classification", "accuracy")
    usage = re.search("```python(.*?)```", card.text, re.DOTALL)[1]
    code = f"import sys; sys.modules['modeling_bilstm_attn'] = None; text = 'so boring'{usage}"
    assert b"'label': 'bad'" in subprocess.check_output([sys.executable, "-c", code])
    assert Classifier.from_pretrained("me/reviews").predict(["so boring"])[0].label == "bad"


@pytest.mark.parametrize("name", ["sentiment", "att-blstm"])
def test_an_interrupted_run_ends_with_the_same_weights(data, tmp_path, monkeypatch, name):
    recipe, save = small(name, epochs=1), loop.StageTrainer._save_state
    recipe.model["relations"] = False
    train([data], tmp_path / "calm", recipe)
    with monkeypatch.context() as patch:
        patch.setattr(loop.StageTrainer, "_save_state", lambda self: save(self) or sys.exit())
        with pytest.raises(SystemExit):
            train([data], tmp_path / "stopped", recipe)
    train([data], tmp_path / "stopped", recipe)
    torch.testing.assert_close(
        *(Classifier.from_pretrained(tmp_path / name).model.state_dict() for name in ("calm", "stopped"))
    )


def test_an_earlier_releases_att_blstm_resumes_with_the_papers_settings(run, tmp_path, monkeypatch):
    page = (ROOT / "docs/relations.md").read_text("utf-8")
    (paper := tmp_path / "paper.yaml").write_text(re.search("```yaml(.*?)```", page, re.DOTALL)[1])
    (data := tmp_path / "TRAIN_FILE.TXT").write_text(made_up_relations(60))
    recipe, save = small(str(paper), epochs=2), loop.StageTrainer._save_state
    train([data], tmp_path / "calm", recipe)
    with monkeypatch.context() as earlier:
        earlier.setattr(checkpoint, "FORMAT_VERSION", 2)
        earlier.setattr(loop.StageTrainer, "_save_state", lambda self: save(self) or sys.exit())
        with pytest.raises(SystemExit):
            train([data], tmp_path / "stopped", recipe)
    status, _, log = run("train", "--recipe", "att-blstm", "--data", data, "--output-dir", tmp_path / "stopped")
    assert (status, "resuming at step 4" in log) == (0, True)
    torch.testing.assert_close(
        *(Classifier.from_pretrained(tmp_path / name).model.state_dict() for name in ("calm", "stopped"))
    )


def test_transformers_own_trainer(trained, tmp_path):
    tokenizer, model = (
        AutoTokenizer.from_pretrained(trained),
        AutoModelForSequenceClassification.from_pretrained(trained),
    )
    flipped = [tokenizer(row["text"]) | {"label": int(row["label"] == "bad")} for row in made_up_reviews(64)]
    arguments = TrainingArguments(tmp_path, use_cpu=True, report_to="none", learning_rate=0.02, num_train_epochs=6)
    trainer = Trainer(model, arguments, train_dataset=flipped, eval_dataset=flipped, processing_class=tokenizer)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before / 4


def test_fine_tuning_keeps_the_labels(run, trained, tmp_path):
    options = "--from", trained, "--output-dir", tmp_path / "out", "--max-minutes", 0.01
    other = write_jsonl(tmp_path / "a.jsonl", [row | {"label": "meh"} for row in made_up_reviews(9)])
    assert "lacks the labels 'meh'" in run("train", "--data", other, *options)[2]
    assert run("train", "--data", write_jsonl(tmp_path / "b.jsonl", made_up_reviews(30)), *options)[0] == 0


def test_vectors_from_a_transformers_table(tmp_path):
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "love": 1, "##ly": 2}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    save_file(
        {"bert.embeddings.word_embeddings.weight": torch.tensor([[0.0], [2], [4]])}, tmp_path / "model.safetensors"
    )
    assert load_table(tmp_path, ["love", "lovely", "hate"]).tolist() == [[2], [3], [0]]


def test_the_vocabulary_has_the_vectors_words_but_no_word_seen_once(tmp_path):
    (tmp_path / "v.txt").write_text("superb 1 2\nlovely 1 2.1\nthe -1 0\n")
    rows = write_jsonl(
        tmp_path / "a.jsonl", made_up_reviews(60) + [{"text": f"card {n}4111", "label": "bad"} for n in range(9)]
    )
    train([rows], tmp_path / "model", small(epochs=0.1), vectors=[tmp_path / "v.txt"])
    vocabulary = Classifier.from_pretrained(tmp_path / "model").tokenizer.get_vocab()
    assert {"superb", "card"} <= vocabulary.keys()
    assert not [word for word in vocabulary if "4111" in word]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("generate --model MODEL DATA", "generate is for headlines, and this model is for classification"),
        ("predict --model bundled DATA", "predict is for classification and forecasting"),
        ("explain --model MODEL --prefix a DATA", "--prefix is for headlines"),
        ("evaluate --model MODEL --data DATA --label-column text", "is one of the model's"),
        ("train --recipe classify --data DATA --output-dir OUT --label-column stars", "looked for 'stars'"),
        ("train --recipe classify --data DATA --output-dir OUT --from bundled", "and the recipe for classification"),
        ("train --recipe att-blstm --data DATA --output-dir OUT", "a relation needs <e1>"),
    ],
)
def test_a_mix_up_is_named(run, trained, data, tmp_path, command, message):
    places = {"MODEL": trained, "DATA": data, "OUT": tmp_path}
    status, out, err = run(*(places.get(word, word) for word in command.split()))
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]


def test_the_pipeline_batches_our_models_and_leaves_others_alone(trained):
    from transformers import BertConfig, BertForSequenceClassification, TextClassificationPipeline, pipeline

    ours, calls = pipeline("text-classification", model=str(trained)), []
    stock = TextClassificationPipeline(model=ours.model, tokenizer=ours.tokenizer)
    texts = [row["text"] for row in made_up_reviews(9)] + ["lovely " * 900, "?"]
    expected = stock(texts, top_k=None)
    ours.model.register_forward_hook(lambda *_: calls.append(1))
    assert ours(texts, top_k=None) == [
        [one | {"score": pytest.approx(one["score"], abs=1e-5)} for one in some] for some in expected
    ]
    assert len(calls) == 1
    bert = BertForSequenceClassification(BertConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=4))
    assert type(pipeline("text-classification", model=bert, tokenizer=ours.tokenizer)) is TextClassificationPipeline
