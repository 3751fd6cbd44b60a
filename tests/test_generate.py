import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import GenerationConfig, TextIteratorStreamer

from modeling_bilstm_attn.core.search_engine import Job, Order
from modeling_bilstm_attn.core.search_free import FreeReading
from modeling_bilstm_attn.core.search_free_choice import Candidate, consensus
from modeling_bilstm_attn.core.search_free_guard import make_guards


def texts(tokenizer, ids):
    return tokenizer.batch_decode(ids, skip_special_tokens=True)


@pytest.mark.parametrize("guarantees", [True, False])
@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("design", [{}, {"decoder_type": "classic"}])
def test_cached_equals_uncached(make_model, batch, beams, guarantees, design):
    model, options = make_model(**design), {"num_beams": beams, "guarantees": guarantees, "max_new_tokens": 8}
    assert model.generate(**batch, **options).tolist() == model.generate(**batch, **options, use_cache=False).tolist()


@given(
    beams=st.integers(1, 5),
    penalty=st.sampled_from([0.5, 1.0, 1.5]),
    tokens=st.sampled_from([6, 15, 40]),
    max_chars=st.sampled_from([None, 12, 20]),
    prefix=st.sampled_from(["", "快讯："]),
    article=st.integers(0, 3),
)
def test_our_search_gives_the_stock_loops_ids(free, articles, beams, penalty, tokens, max_chars, prefix, article):
    batch = free.tokenizer(articles[article : article + 2], padding=True, return_tensors="pt")
    options = {
        "num_beams": beams,
        "num_return_sequences": min(beams, 2),
        "max_new_tokens": tokens,
        "max_chars": max_chars,
    }
    if beams > 1:
        options["length_penalty"] = penalty
    if prefix:
        opening = free.tokenizer(text_target=[prefix] * 2, add_special_tokens=False, return_tensors="pt")
        options["decoder_input_ids"] = opening["input_ids"]
    stock = free.model.generate(**batch, **options, return_dict_in_generate=True).sequences
    ours = free.model.generate(**batch, **options)
    assert [row[row > 0].tolist() for row in ours] == [row[row > 0].tolist() for row in stock]


def test_defaults_use_our_search_and_other_options_do_not(free, articles, monkeypatch):
    calls, search = [], FreeReading.search
    monkeypatch.setattr(FreeReading, "search", lambda *args: calls.append(1) or search(*args))
    batch = free.tokenizer(articles[0], return_tensors="pt")
    for options in (
        {"repetition_penalty": 1.2},
        {"bad_words_ids": [[9]]},
        {"do_sample": True},
        {"forced_bos_token_id": 9},
    ):
        free.model.generate(**batch, **options)
    assert not calls
    free.model.generate(**batch)
    assert calls


@pytest.mark.parametrize("side", ["left", "right"])
def test_same_headline_alone_and_in_any_batch(either, articles, side):
    alone = [either.write([article])[0] for article in articles]
    batch = either.tokenizer(articles * 12, padding=True, padding_side=side, return_tensors="pt")
    assert texts(either.tokenizer, either.model.generate(**batch)) == alone * 12
    assert texts(either.tokenizer, either.model.generate(batch["input_ids"][:6])) == alone


def test_input_longer_than_in_training(either, articles):
    batch = either.tokenizer(articles[4] * 12, return_tensors="pt")
    assert batch["input_ids"].shape[1] > 4 * either.model.config.max_source_length
    assert "阿森纳" in texts(either.tokenizer, either.model.generate(**batch))[0]


def test_sampling_varies_and_follows_the_seed(make_model, batch):
    model, runs = make_model(), []
    for _ in range(2):
        torch.manual_seed(1)
        runs.append(model.generate(**batch, do_sample=True, num_return_sequences=3).tolist())
    assert runs[0] == runs[1]
    assert len(runs[0]) == 18
    assert len(set(map(tuple, runs[0][:3]))) == 3


def test_ngram_blocking_and_length_limits(make_model, batch):
    options = {"guarantees": False, "min_new_tokens": 12, "max_new_tokens": 12}
    model = make_model()
    assert any(len(set(row)) < 13 for row in model.generate(**batch, **options).tolist())
    assert all(len(set(row)) == 13 for row in model.generate(**batch, **options, no_repeat_ngram_size=1).tolist())


def test_minimum_length_holds_under_the_guarantees(bundled, articles):
    ids = bundled.model.generate(
        **bundled.tokenizer(articles[:5], padding=True, return_tensors="pt"), min_new_tokens=25
    )
    assert (ids > 2).sum(1).min() >= 25


def test_generation_config_is_followed(make_model, batch):
    assert make_model().generate(**batch, generation_config=GenerationConfig(max_new_tokens=4)).shape[1] <= 5


def test_streaming(free, articles):
    batch = free.tokenizer(articles[0], return_tensors="pt")
    streamer = TextIteratorStreamer(free.tokenizer, skip_special_tokens=True)
    free.model.generate(**batch, streamer=streamer)
    assert ["".join(streamer)] == texts(free.tokenizer, free.model.generate(**batch, num_beams=1))


def test_scores_and_cross_attentions(make_model, batch):
    model = make_model()
    output = model.generate(
        **batch, max_new_tokens=3, return_dict_in_generate=True, output_scores=True, output_attentions=True
    )
    assert [step.shape for step in output.scores] == [(6, model.config.vocab_size)] * 3
    (attention,) = output.cross_attentions[-1]
    assert attention.shape == (6, 1, 1, batch["input_ids"].shape[1])
    torch.testing.assert_close((attention[:, 0, 0] * batch["attention_mask"]).sum(-1), torch.ones(6))


def test_unknown_option_is_an_error(make_model, batch):
    with pytest.raises(ValueError, match="num_beam"):
        make_model().generate(**batch, num_beam=3)


def test_the_beam_most_like_the_others_is_chosen(make_model, tokenizer, batch):
    (guard,) = make_guards([Job(batch["input_ids"][0].tolist())], Order(18), make_model().traits())
    headlines = tokenizer(text_target=["地铁开通", "勇士险胜", "勇士险胜湖人", "险胜湖人"])["input_ids"]
    assert consensus(guard, [Candidate(ids) for ids in headlines]) == 2


def test_beam_scores_belong_to_the_chosen_headline(free, articles):
    batch = free.tokenizer(articles[:5], padding=True, return_tensors="pt")
    output = free.model.generate(**batch, return_dict_in_generate=True, output_scores=True)
    steps = free.model.compute_transition_scores(output.sequences, output.scores, output.beam_indices)
    torch.testing.assert_close(steps.sum(1) / (output.sequences[:, 1:] > 0).sum(1), output.sequences_scores)


def test_too_many_beams_are_refused(make_model, batch):
    with pytest.raises(ValueError, match="at most 256"):
        make_model().generate(**batch, num_beams=10**6)
