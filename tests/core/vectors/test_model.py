import json
import shutil

import msgspec
import pytest
import transformers
from msgspec.structs import replace

from perchcast.errors import PerchcastError
from perchcast.text.transcript import Transcript
from perchcast.vectors import prepared
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo, default_model

RELEASED = b'{"name": "owner/model", "fingerprint": "f1", "dimensions": 8, "language": "de"}'
PINNED = ModelInfo("owner/model", "f1", 8, "de,en", tokenizer="t1", revision="abc")


@pytest.fixture
def cached(embedder, tmp_path, monkeypatch):
    """A cache with the default model's tokenizer, and its manifest as the first release wrote it."""
    original, manifest = prepared.prepare(embedder.info.name)
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path))
    folder = tmp_path / "models" / original.name
    folder.mkdir(parents=True)
    shutil.copy(original / prepared.TOKENIZER, folder)
    fields = {
        key: getattr(manifest, key) for key in ("fingerprint", "dimensions", "longest", "pad", "precision")
    }
    (folder / prepared.MANIFEST).write_text(json.dumps(fields))
    return folder


def test_a_released_identity_and_its_tag_match_the_same_weights_in_any_languages():
    released = msgspec.json.decode(RELEASED, type=ModelInfo)
    released.require(PINNED)
    PINNED.require(released)
    assert (released.languages, PINNED.languages) == (("de",), ("de", "en"))
    assert released.tag == "f1/de"
    assert PINNED.accepts("f1/de") and not PINNED.accepts("f2/de")


@pytest.mark.parametrize("change", [{"fingerprint": "f2"}, {"tokenizer": "t2"}])
def test_other_weights_or_another_tokenizer_are_refused_with_the_revision_to_use(change):
    assert PINNED.matches(replace(PINNED, name="copy", revision="def"))
    with pytest.raises(PerchcastError, match="use --model owner/model@abc --language de,en"):
        PINNED.require(replace(PINNED, **change))


def test_the_english_model_says_why_it_gains_no_language(embedder):
    with pytest.raises(PerchcastError, match="knows only English"):
        embedder.info.require(PINNED)
    with pytest.raises(PerchcastError, match="knows only English"):
        prepared.model_info(embedder.info.name, "en,de")


def test_only_english_alone_gets_the_english_model():
    assert default_model("en") == default_model("EN-gb, en") != default_model("en,de") == default_model("de")


@pytest.mark.parametrize("change", ["layout", "case", "vocabulary"])
def test_the_tokenizers_digest_follows_what_it_does(embedder, cached, change):
    saved = json.loads((cached / prepared.TOKENIZER).read_bytes())
    if change == "case":
        saved["normalizer"]["lowercase"] = False
    if change == "vocabulary":
        pieces = saved["model"]["vocab"]
        pieces["rain"], pieces["snow"] = pieces["snow"], pieces["rain"]
    (cached / prepared.TOKENIZER).write_text(json.dumps(saved, indent=1))
    assert prepared.model_info(embedder.info.name, "en").matches(embedder.info) == (change == "layout")


def test_a_pinned_name_finds_its_revision_in_the_cache(embedder, cached):
    prepared.write_manifest(cached, replace(prepared.prepare(embedder.info.name)[1], revision="abc"))
    assert prepared.prepare(prepared.model_info(embedder.info.name, "en").pinned_name)[0] == cached


def test_a_revision_is_fetched_by_its_name(embedder):
    from perchcast.vectors.torch_encoder import TorchEncoder

    revision = TorchEncoder(embedder.info.name).revision
    assert len(revision) == 40
    assert TorchEncoder(f"{embedder.info.name}@{revision}").fingerprint() == embedder.info.fingerprint


def test_a_t5_encoder_is_converted(embedder, tmp_path, monkeypatch):
    config = transformers.T5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
    transformers.T5EncoderModel(config).save_pretrained(tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained(embedder.info.name).save_pretrained(tmp_path / "model")
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path / "cache"))
    text = " ".join(f"storm {number}" for number in range(100))
    [item] = Embedder(str(tmp_path / "model")).embed([Transcript(id="a", text=text)])
    assert item.vectors.shape == (100, 16)


@pytest.mark.parametrize("architecture", ["deberta-v2", "vit"])
def test_a_model_that_cannot_run_is_refused_in_one_line(architecture, embedder, tmp_path, monkeypatch):
    """No weights fit, so this fails whether or not the installed transformers can import DeBERTa."""
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(**small)).save_pretrained(tmp_path / "model")
    transformers.AutoConfig.for_model(architecture, vocab_size=9, **small).save_pretrained(tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained(embedder.info.name).save_pretrained(tmp_path / "model")
    monkeypatch.setenv("PERCHCAST_CACHE", str(tmp_path / "cache"))
    with pytest.raises(PerchcastError, match=r"^cannot load model .* give --model a text encoder[^\n]*$"):
        Embedder(str(tmp_path / "model"))
