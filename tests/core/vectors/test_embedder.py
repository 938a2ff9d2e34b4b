from unittest import mock

import msgspec
import numpy as np
import pytest
import torch
import transformers
from msgspec.structs import replace

from perchcast.concepts.batch import unit
from perchcast.errors import PerchcastError, Unusable
from perchcast.text.transcript import Transcript
from perchcast.vectors import encoding, windows
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.onnx_encoder import OnnxEncoder

TEXT = "Um, the central bank raised rates by 0.5% on Thursday, and the river bank flooded."


def embed(embedder, *texts):
    return embedder.embed([Transcript(id=str(number), text=text) for number, text in enumerate(texts)])


def test_stop_words_fillers_numbers_and_symbols_get_no_vector(embedder):
    [item] = embed(embedder, TEXT)
    assert item.words == ["central", "bank", "raised", "rates", "thursday", "river", "bank", "flooded"]
    assert item.vectors.shape == (8, 384)


def test_a_words_vector_depends_on_its_context(embedder):
    texts = ["The bank approved our loan", "The bank refused the mortgage", "We fished from the river bank"]
    loan, mortgage, river = (unit(item.vectors[item.words.index("bank")]) for item in embed(embedder, *texts))
    assert loan @ mortgage > loan @ river + 0.1


def test_long_text_is_never_cut_off(embedder):
    [item] = embed(
        embedder, "".join(f"the harbour was quiet on {n} " for n in range(300)) + "until the volcano erupted"
    )
    assert len(item.words) == len(item.vectors) == 602
    assert item.words[-2:] == ["volcano", "erupted"]
    [alone] = embed(embedder, "the volcano erupted")
    assert (unit(item.vectors) @ unit(alone.vectors[0])).argmax() == 600


@pytest.mark.parametrize("longest", [6, 30, 126])
def test_windows_cover_every_piece_and_fit_the_model(longest):
    chance = np.random.default_rng(0)
    for count in range(1, 700):
        word = np.arange(count) // 3
        spans = windows.cover(chance.integers(0, 30_000, count), word, chance.random(count) < 0.05, longest)
        assert max(end - start for start, end in spans) <= longest
        assert [piece for span in spans for piece in range(*span)] == list(range(count))


def test_a_passage_that_airs_again_is_hardly_encoded_again_wherever_it_stands(newscasts, monkeypatch):
    encoded, run = [], OnnxEncoder.run
    monkeypatch.setattr(
        OnnxEncoder, "run", lambda self, *given: encoded.append(len(given[0])) or run(self, *given)
    )
    embedder, passage = Embedder(), " ".join(item.transcript.full_text for item in newscasts[:5])
    embed(embedder, passage)
    first, encoded[:] = sum(encoded), []
    embed(
        embedder, "Good evening from the harbour, where we begin with a report from earlier today. " + passage
    )
    assert 0 < sum(encoded) < first / 4


def test_a_tree_goes_on_with_the_encoder_that_it_was_grown_with(embedder, newscasts):
    released = replace(embedder.info, pruning=0, stop_lists={}, pruning_map=0)
    [item] = (whole := Embedder.of(released)).embed([newscasts[0].transcript])
    assert embedder.info.pruning and whole.info.matches(released) and not embedder.info.matches(released)
    assert not released.accepts(embedder.info.tag) and not embedder.info.accepts(released.tag)
    assert 0.9 < (unit(item.vectors) * unit(newscasts[0].vectors)).sum(axis=1).mean() < 0.98
    with pytest.raises(PerchcastError, match="stop list"):
        replace(embedder.info, stop_lists={"en": "other"}).require(embedder.info)


def test_a_tree_keeps_the_pruning_map_that_it_was_grown_with(embedder, newscasts):
    released = replace(embedder.info, pruning_map=0)
    [item] = (earlier := Embedder.of(released)).embed([newscasts[0].transcript])
    assert earlier.info.matches(released) and released.tag == "8f4c6c9ff04d912d-1/en"
    assert not released.matches(embedder.info) and not released.accepts(embedder.info.tag)
    assert 0.98 < (unit(item.vectors) * unit(newscasts[0].vectors)).sum(axis=1).mean() < 0.9995


def test_the_stop_lists_that_states_were_grown_with_are_unchanged(embedder):
    """A pruned encoder's vectors depend on them, so a change would shut those states out."""
    assert replace(embedder.info, language="en,de").pruned().stop_lists == {
        "en": "77bb97b8",
        "de": "d6d81855",
    }


def test_a_gpu_that_cannot_run_the_model_leaves_the_work_to_the_cpu(embedder, monkeypatch, caplog):
    monkeypatch.setattr(encoding, "_has_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "cuda", mock.Mock(side_effect=RuntimeError("no kernel image")))
    assert embed(Embedder(), TEXT)[0].words == embed(embedder, TEXT)[0].words
    assert "The GPU cannot run the model" in caplog.text


def test_the_tuned_path_agrees_with_torch(embedder, newscasts):
    [reference] = Embedder(backend="torch").embed([newscasts[0].transcript])
    assert reference.words == newscasts[0].words
    assert 0.97 < (unit(reference.vectors) * unit(newscasts[0].vectors)).sum(axis=1).mean() < 0.9999


def test_accents_stay_and_japanese_without_spaces_yields_words(embedder):
    french, decomposed, japanese = embed(
        embedder, "L'Élection présidentielle", "e\u0301lection", "東京で地震が発生し、フェリーが欠航した。"
    )
    assert french.words == ["élection", "présidentielle"]
    assert decomposed.words == ["élection"]
    assert japanese.words == ["東京", "地震", "発生", "フェリー", "欠航"]


def test_the_binary_form_is_exact_and_about_a_byte_a_dimension(newscasts):
    item = newscasts[0]
    copy = Embedded.from_bytes(item.to_bytes())
    assert (copy.transcript, copy.words) == (item.transcript, item.words)
    np.testing.assert_equal((copy.vectors, copy.segments), (item.vectors, item.segments))
    assert len(item.to_bytes()) < 1.2 * item.vectors.size


def test_any_language_is_taken_but_a_tag_that_is_none(embedder):
    for tag in ("EN-gb", "de", "cy"):
        embedder.check(Transcript(id="a", text="", language=tag))
    with pytest.raises(Unusable, match="no language tag"):
        embedder.check(Transcript(id="a", text="", language="elvish and more"))


def test_a_folder_with_no_model_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path / "cache"))
    with pytest.raises(PerchcastError, match=r"^cannot load model .* give --model[^\n]*$"):
        Embedder(str(tmp_path))


def test_a_model_that_quantisation_breaks_runs_in_full_precision_and_says_so(
    tmp_path, monkeypatch, caplog, embedder
):
    tokenizer = transformers.AutoTokenizer.from_pretrained(embedder.info.name)
    torch.manual_seed(0)
    model = transformers.BertModel(
        transformers.BertConfig(
            hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
        )
    )
    layer = model.encoder.layer[0]
    with torch.no_grad():  # one huge activation, which nothing reads, leaves the others no bits
        layer.intermediate.dense.weight *= 50
        layer.output.dense.weight *= 50
        layer.intermediate.dense.bias[0] = 1e5
        layer.output.dense.weight[:, 0] = 0
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path / "model")
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path / "cache"))
    [tuned] = embed(Embedder(str(tmp_path / "model")), TEXT)
    [reference] = embed(Embedder(str(tmp_path / "model"), backend="torch"), TEXT)
    assert "full precision" in caplog.text
    assert np.abs(tuned.vectors.astype(int) - reference.vectors).max() <= 1


def test_untagged_text_in_another_language_gets_its_own_language_and_stop_words(embedder):
    german = "Der Bundestag hat am Abend über den Haushalt für das kommende Jahr beraten."
    transcripts = [Transcript(id="a", text=text) for text in (TEXT, german)]
    items = embedder.embed([*transcripts, Transcript(id="a", text=german, language="en-GB")])
    items = [Embedded.from_bytes(item.to_bytes()) for item in items]
    assert [(item.language, "über" in item.words) for item in items] == [
        ("en", False),
        ("de", False),
        ("en", True),
    ]


def test_each_served_language_brings_its_stop_words(embedder, monkeypatch):
    monkeypatch.setattr(ModelInfo, "english_only", False)  # spares the tests a second model
    both = Embedder(embedder.info.name, "EN, de-AT")
    english, german = "The victims die after the war was lost", "Die Ernte war nach dem Sturm verloren"
    transcripts = [Transcript(id="a", text=text) for text in (english, german)]
    items = both.embed([*transcripts, Transcript(id="a", text=english, language="de")])
    assert both.info.languages == ("en", "de")
    assert [(item.language, "war" in item.words) for item in items] == [
        ("en", True),
        ("de", False),
        ("de", False),
    ]


def test_vectors_from_a_released_embedder_have_no_language(newscasts):
    released = msgspec.msgpack.encode(msgspec.msgpack.decode(newscasts[0].to_bytes())[:5])
    item = Embedded.from_bytes(released)
    assert (item.words, item.language) == (newscasts[0].words, None)


def test_words_without_spaces_count_towards_the_limit(embedder):
    with pytest.raises(Unusable, match="more than 300,000 words"):
        embedder.check(Transcript(id="a", text="北京总理" * 151_000))


def test_notes_and_hesitation_alone_are_no_speech(embedder):
    silent = [
        "[Music]",
        "[door slams] (phone rings)",
        "- (speaking in foreign language)",
        "Ahh",
        "Uhh... umm",
    ]
    spoken = ["[door slams] Police arrive", "(Reuters) Markets fall (again)", "Ohio", "Umm al-Fahm", "Ahmed"]
    found = embedder.embed([Transcript(id="", text=text) for text in silent + spoken])
    assert [len(each.segments) for each in found] == [0] * len(silent) + [1] * len(spoken)
