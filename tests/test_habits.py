"""What works on BART or BERT works here: each test makes the same calls on a tiny one of those, and on ours."""

import copy
import json
import subprocess
import sys

import fake_hub
import pytest
import torch
from accelerate.state import AcceleratorState
from conftest import made_up_matches
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertForSequenceClassification,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TokenizersBackend,
    pipeline,
)

from modeling_bilstm_attn import (
    BiLstmAttnClassifierConfig,
    BiLstmAttnForecasterConfig,
    BiLstmAttnForPrediction,
    BiLstmAttnForSequenceClassification,
    HeadlineWriter,
)

ROWS = made_up_matches(3, seed=1)
ARTICLES, TITLES = ([row[name] for row in ROWS] for name in ("article", "title"))
WRITERS, CLASSIFIERS = ["bart", "copy", "classic"], ["bert", "pooled", "att-blstm", "flat", "self-attention"]
close = torch.testing.assert_close


@pytest.fixture
def build(make_model, tokenizer):
    def build(kind, **options):
        torch.manual_seed(0)
        size = {"vocab_size": len(tokenizer)}
        if kind == "bart":
            parts = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
            size |= {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in parts.items()}
            ids = {"pad_token_id": 0, "bos_token_id": 1, "decoder_start_token_id": 1, "forced_eos_token_id": None}
            return BartForConditionalGeneration(BartConfig(d_model=16, init_std=0.3, **size, **ids)).eval()
        if kind == "bert":
            size |= {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
            return BertForSequenceClassification(BertConfig(hidden_size=16, **size)).eval()
        if kind in CLASSIFIERS:
            size |= {"embedding_size": 16, "encoder_size": 8, "max_source_length": 64, "embedding_dropout": 0.1}
            return BiLstmAttnForSequenceClassification(BiLstmAttnClassifierConfig(head=kind, **size | options)).eval()
        if kind == "classic":
            return make_model(decoder_type="classic")
        return make_model(has_cuts=True, style="cut", token_dropout=0.1)

    return build


@pytest.fixture
def inputs(tokenizer):
    batch = tokenizer(ARTICLES, padding=True, return_tensors="pt")
    assert not batch.attention_mask.all()
    return dict(batch)


@pytest.fixture
def titles(tokenizer):
    return tokenizer(text_target=TITLES, padding=True, return_tensors="pt").input_ids


def labels_for(kind, titles):
    return titles if kind in WRITERS else torch.tensor([0, 1, 1])


@pytest.mark.parametrize("kind", ["bart", "copy"])
def test_stop_strings(build, tokenizer, inputs, kind):
    model, bytes_ = build(kind), [index for token, index in tokenizer.get_vocab().items() if token.startswith("<0x")]

    def write(**options):
        options |= {"min_new_tokens": 9, "max_new_tokens": 10, "suppress_tokens": bytes_}
        ids = model.generate(**inputs, tokenizer=tokenizer, **options)
        return [[token for token in row if token > 2] for row in ids.tolist()]

    whole = write()
    stop = tokenizer.decode(whole[0][1:3])
    stopped = write(stop_strings=[stop])
    assert len(stopped[0]) < len(whole[0])
    assert stopped[0] == whole[0][: len(stopped[0])]
    assert stop in tokenizer.decode(stopped[0])
    assert stop not in tokenizer.decode(stopped[0][:-1])


@pytest.mark.parametrize("options", [{}, {"num_beams": 1}, {"max_chars": 20}])
def test_a_headline_keeps_the_ending_that_a_stop_string_gave_it(build, tokenizer, options):
    writer = HeadlineWriter(build("copy"), tokenizer)
    bias = [[tokenizer.intake.prefix_ids("，"), 20.0]]  # the guarantees allow no headline to end on this
    options = options | {"prefix": "昨晚", "sequence_bias": bias, "stop_strings": "，"}
    assert writer.write(ARTICLES, **options) == ["昨晚，"] * 3


def test_stop_strings_are_for_the_free_style_and_a_tokenizer_alone_is_not(build, tokenizer, inputs):
    model = build("copy")
    assert model.generate(**inputs, tokenizer=tokenizer).equal(model.generate(**inputs, style="cut"))
    with pytest.raises(ValueError, match="stop_strings is for the free style"):
        model.generate(**inputs, style="cut", stop_strings="，", tokenizer=tokenizer)


@pytest.mark.parametrize("kind", WRITERS)
def test_lora_is_trained_saved_and_merged(build, tokenizer, inputs, titles, tmp_path, request, kind):
    request.addfinalizer(lambda: AcceleratorState._reset_state(True))  # Trainer leaves its precision to the process
    build(kind).save_pretrained(tmp_path / "base")
    base = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "base")
    before = base(**inputs, labels=titles).loss
    model = get_peft_model(base, LoraConfig(task_type="SEQ_2_SEQ_LM"))
    arguments = {"max_steps": 4, "learning_rate": 0.02, "gradient_checkpointing": True, "save_strategy": "no"}
    Seq2SeqTrainer(
        model,
        Seq2SeqTrainingArguments(tmp_path, use_cpu=True, report_to="none", **arguments),
        DataCollatorForSeq2Seq(tokenizer, model),
        [tokenizer(row["article"], text_target=row["title"]) for row in ROWS],
    ).train()
    trained, written = model.eval()(**inputs, labels=titles), model.generate(**inputs, max_new_tokens=6)
    assert trained.loss < before - 0.01

    model.save_pretrained(tmp_path / "adapter")
    fresh = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "base")
    PeftModel.from_pretrained(fresh, tmp_path / "adapter").merge_and_unload().save_pretrained(tmp_path / "merged")
    for folder in ("adapter", "merged"):
        again = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / folder)
        close(again(**inputs, labels=titles).logits, trained.logits, atol=1e-3, rtol=1e-3)
        assert again.generate(**inputs, max_new_tokens=6).equal(written)
        assert kind == "bart" or again.config.style == "free"


def test_an_adapter_warns_that_it_changes_the_style(build, caplog):
    get_peft_model(build("copy"), LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["key"]))
    assert caplog.text.count("now writes in that style") == 1


@pytest.mark.parametrize("kind", ["bert", "pooled"])
def test_lora_on_a_classifier(build, inputs, kind):
    model = get_peft_model(build(kind), LoraConfig(task_type="SEQ_CLS", init_lora_weights=False))
    adapted = model.eval()(**inputs).logits
    assert not adapted.equal(build(kind)(**inputs).logits)
    close(model.merge_and_unload()(**inputs).logits, adapted)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("kind", WRITERS + CLASSIFIERS)
def test_inputs_embeds(build, tokenizer, titles, kind, side):
    model, inputs = build(kind), tokenizer(ARTICLES, padding=True, padding_side=side, return_tensors="pt")
    vectors = model.get_input_embeddings()(inputs.input_ids).detach().requires_grad_()
    given = {"inputs_embeds": vectors, "attention_mask": inputs.attention_mask}
    given |= {"input_ids": inputs.input_ids} if kind == "copy" else {}
    output = model(**given, labels=labels_for(kind, titles))
    close(output.logits, model(**inputs, labels=labels_for(kind, titles)).logits)
    (slopes,) = torch.autograd.grad(output.loss, vectors)
    assert slopes.any(-1)[inputs.attention_mask.bool()].all()


@pytest.mark.parametrize("kind", WRITERS)
def test_generate_from_inputs_embeds(build, inputs, kind):
    model, options = build(kind), {"max_new_tokens": 5, "return_dict_in_generate": True, "output_logits": True}
    options |= {"num_beams": 2} | {"copy": {"style": "free"}, "classic": {"guarantees": False}}.get(kind, {})
    vectors, expected = model.get_input_embeddings()(inputs["input_ids"]), model.generate(**inputs, **options)
    given = inputs if kind == "copy" else {"attention_mask": inputs["attention_mask"]}
    options.pop("style", None)
    assert model.generate(**given, inputs_embeds=vectors, **options).sequences.equal(expected.sequences)
    assert not model.generate(**given, inputs_embeds=-vectors, **options).logits[0].equal(expected.logits[0])


def test_what_needs_ids_says_why(build, inputs, titles):
    model, vectors = build("copy"), torch.zeros(*inputs["input_ids"].shape, 24)
    for call, reason in [
        (lambda: model(inputs_embeds=vectors, labels=titles), "copying needs the article's ids"),
        (lambda: model.generate(inputs_embeds=vectors), "copying needs the article's ids"),
        (lambda: model(**inputs, decoder_inputs_embeds=vectors), "copying needs the ids"),
        (lambda: model(**inputs, inputs_embeds=vectors[:, 1:], labels=titles), "one vector for each"),
        (lambda: model(labels=titles), "pass input_ids or inputs_embeds"),
        (lambda: model(**inputs), "load with AutoModel"),
        (lambda: model.generate(**inputs, inputs_embeds=vectors, style="cut"), "inputs_embeds is for the free style"),
        (lambda: build("classic").generate(inputs_embeds=vectors, max_chars=9), "need the article's ids"),
        (lambda: build("pooled", pair_weights=8)(inputs_embeds=vectors), "pairs of tokens by their ids"),
        (lambda: build("pooled", relations=True)(inputs_embeds=vectors), "found by their tags' ids"),
    ]:
        with pytest.raises(ValueError, match=reason):
            call()


def gradients_and_kept(model, batch):
    """And how many numbers the forward pass kept for them."""
    kept = []
    torch.manual_seed(0)
    with torch.autograd.graph.saved_tensors_hooks(lambda one: kept.append(one.numel()) or one, lambda one: one):
        loss = model.train()(**batch).loss
    loss.backward()
    return {name: one.grad for name, one in model.named_parameters() if one.grad is not None}, sum(kept)


@pytest.mark.filterwarnings("ignore:.*is deprecated:FutureWarning")
@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("kind", [*WRITERS, "bert", "pooled", "forecaster"])
def test_gradient_checkpointing(build, inputs, titles, kind, reentrant):
    if kind == "forecaster":
        torch.manual_seed(0)
        plain = BiLstmAttnForPrediction(BiLstmAttnForecasterConfig())
        batch = {"past_values": torch.randn(3, 24, 1), "labels": torch.randn(3, 1)}
    else:
        plain, batch = build(kind), inputs | {"labels": labels_for(kind, titles)}
    model = copy.deepcopy(plain)
    model.gradient_checkpointing_enable({"use_reentrant": reentrant})
    (expected, kept_before), (gradients, kept) = (gradients_and_kept(one, batch) for one in (plain, model))
    close(gradients, expected)
    assert kept < 0.7 * kept_before


@pytest.mark.parametrize("kind", [*WRITERS, "bert", "pooled"])
def test_torch_export(build, tokenizer, inputs, titles, kind):
    model = build(kind, pair_weights=8) if kind == "pooled" else build(kind)
    more = {"decoder_input_ids": titles[:, :2].clone()} if kind in WRITERS else {}
    more |= {"use_cache": False} if kind == "bart" else {}
    any_batch = {name: None if name == "use_cache" else {0: torch.export.Dim.DYNAMIC} for name in inputs | more}
    program = torch.export.export(model, (), inputs | more, dynamic_shapes=any_batch).module()
    other = tokenizer(ARTICLES * 2, padding=True, padding_side="left", return_tensors="pt")
    more |= {"decoder_input_ids": titles[:, 1:3].repeat(2, 1)} if kind in WRITERS else {}
    close(program(**other, **more).logits, model(**other, **more).logits)


@pytest.mark.parametrize("kind", [*WRITERS, "bert", "pooled"])
def test_auto_model_and_feature_extraction(build, tokenizer, inputs, titles, tmp_path, kind):
    whole = build(kind)
    whole.save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path)
    if kind in WRITERS:
        expected = whole(**inputs, decoder_input_ids=titles, output_hidden_states=True)
        close(model(**inputs).encoder_last_hidden_state, expected.encoder_last_hidden_state)
        close(model(**inputs, decoder_input_ids=titles).last_hidden_state, expected.decoder_hidden_states[-1])
    else:
        expected, last_layer = whole(**inputs, output_hidden_states=True), getattr(whole, "classifier", None)
        close(model(**inputs).last_hidden_state, expected.hidden_states[-1])
        close((last_layer or whole.output)(model(**inputs).pooler_output), expected.logits)
    extract = pipeline("feature-extraction", model=str(tmp_path), tokenizer=tokenizer, device="cpu")
    length = inputs["attention_mask"][0].sum()
    close(extract(ARTICLES[0], return_tensors=True)[0], model(**inputs).last_hidden_state[0, :length])


@pytest.mark.parametrize("kind", ["copy", "pooled"])
def test_a_saved_folder_tells_auto_model_of_its_class(build, tmp_path, kind):
    build(kind).save_pretrained(tmp_path)
    file, name = json.loads((tmp_path / "config.json").read_bytes())["auto_map"]["AutoModel"].split(".")
    assert name == type(AutoModel.from_pretrained(tmp_path)).__name__
    assert f"class {name}(" in (tmp_path / f"{file}.py").read_text("utf-8")


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_classifiers_hidden_states(build, inputs, kind):
    model = build(kind)
    states = model(**inputs, output_hidden_states=True).hidden_states
    assert [layer.shape for layer in states] == [(*inputs["input_ids"].shape, 16)] * (1 if kind == "flat" else 2)
    assert model(**inputs).hidden_states is None
    model.config.output_hidden_states = True
    row = inputs["attention_mask"].sum(1).argmin()
    ids = inputs["input_ids"][row][inputs["attention_mask"][row].bool()]
    close(model(ids[None]).hidden_states[-1][0], states[-1][row, : len(ids)])


def test_hidden_states_stand_at_their_tokens_and_are_zero_outside_the_window(build):
    model, ids = build("pooled", max_source_length=3, truncation_side="left"), torch.tensor([[0, 7, 8, 9, 10, 0]])
    read = torch.tensor([0, 0, 1, 1, 1, 0])[:, None]
    close(model(ids, output_hidden_states=True).hidden_states[0], model.embeddings(ids) * read)


@pytest.mark.parametrize("kind", ["bart", "copy"])
def test_summarization_from_a_model_in_memory(build, tokenizer, inputs, kind):
    model = build(kind)
    expected = tokenizer.batch_decode(model.generate(**inputs, max_new_tokens=6), skip_special_tokens=True)
    write = pipeline("summarization", model=model, tokenizer=tokenizer, device="cpu")
    assert write(ARTICLES, max_new_tokens=6) == [{"summary_text": text} for text in expected]
    with pytest.raises(ValueError, match="needs a bilstm-attn tokenizer"):
        pipeline("summarization", model=model, tokenizer=TokenizersBackend(tokenizer_object=tokenizer._tokenizer))


def test_pipelines_and_peft_are_not_imported_until_they_are_used():
    code = """
import sys, modeling_bilstm_attn as ours
ours.HeadlineWriter.from_pretrained().model
assert not sys.modules.keys() & {"transformers.pipelines", "peft"}
from transformers import pipeline
print(type(pipeline("summarization")).__module__)
"""
    printed = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed == "modeling_bilstm_attn.core.pipeline\n"


@pytest.mark.parametrize("kind", ["bart", "copy"])
def test_decoding_labels_that_a_collator_has_padded(build, tokenizer, kind):
    titles = ["国足赢了", "阿森纳3-1逆转切尔西"]
    labels = DataCollatorForSeq2Seq(tokenizer, build(kind))(
        [tokenizer("昨晚", text_target=one) for one in titles]
    ).labels
    assert -100 in labels
    for form in (labels, labels.numpy(), labels.tolist()):
        assert tokenizer.batch_decode(form, skip_special_tokens=True) == titles
    assert tokenizer.decode(-100) == tokenizer.pad_token


@pytest.mark.parametrize("name", ["bilstm-attn", "bilstm-attn-runtime"])
def test_version(run, capsys, monkeypatch, tmp_path, name):
    (folder := tmp_path / f"{name.replace('-', '_')}-9.8.7.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: {name}\nVersion: 9.8.7\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    with pytest.raises(SystemExit, match="0"):
        run("--version")
    assert capsys.readouterr().out == "bilstm-attn 9.8.7\n"


@pytest.mark.parametrize(("options", "advice"), [(["--space"], "without --space"), ([], "billing")])
def test_push_explains_a_402(hub, run, build, tokenizer, monkeypatch, options, advice):
    monkeypatch.setattr(fake_hub.Handler, "create", lambda *_: (402, {"error": "Payment Required"}, {}))
    HeadlineWriter(build("copy"), tokenizer).save_pretrained("model")
    status, _, err = run("push", "model", "me/demo", *options)
    assert status == 1
    assert all(words in err.splitlines()[-1] for words in ("me/demo", "paid plan (402)", advice))
