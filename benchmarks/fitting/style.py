"""Fit the judge of a sentence's style: `python -m benchmarks.fitting.style DATA`.

The labelled headlines are too few for a small network. So a logistic regression learns them from a large
model's vectors, and the network then learns its scores of many other sentences (knowledge distillation).
"""

import sys
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

from benchmarks import corpora, television
from benchmarks.fitting import save
from benchmarks.fitting.headlines import labelled
from perchcast.stories import style
from perchcast.stories.headlines import MAX_CHARACTERS, spoken
from perchcast.stories.openings import opening_logit
from perchcast.text.splitting import sentence_spans

TEACHER, _LAYERS = "FacebookAI/roberta-base", 6  # Liu et al., MIT licence; its later layers add nothing
_SENTENCES, _CASELESS_EVERY = 90_000, 4
_DIMENSIONS, _FILTERS = 16, 48
_EPOCHS, _BATCH, _RATE, _TEMPERATURE = 6, 128, 0.006, 2
_chance = np.random.default_rng(0)


class Student(torch.nn.Module):
    """What `style.style_logit` computes, for sentences of one length."""

    def __init__(self) -> None:
        super().__init__()
        self.embeddings = torch.nn.Parameter(0.1 * torch.randn(style.SLOTS, _DIMENSIONS))
        self.filters = torch.nn.Linear(3 * _DIMENSIONS, _FILTERS)
        self.hidden, self.output = torch.nn.Linear(2 * _FILTERS, _FILTERS), torch.nn.Linear(_FILTERS, 1)

    def forward(self, slots: torch.Tensor) -> torch.Tensor:
        words = torch.nn.functional.dropout(self.embeddings[slots].sum(2), 0.1)
        phrases = self.filters(torch.cat([words[:, :-2], words[:, 1:-1], words[:, 2:]], 2)).relu()
        pooled = torch.cat([phrases.amax(1), phrases.sum(1) / style.LONG_SENTENCE], 1)
        return self.output(self.hidden(pooled).relu())[:, 0]

    def arrays(self) -> dict[str, np.ndarray]:
        named = {"filters": self.filters.weight.T, "filter_bias": self.filters.bias}
        for number, layer in enumerate([self.hidden, self.output]):
            named |= {f"weights{number}": layer.weight.T, f"bias{number}": layer.bias}
        named["embeddings"] = self.embeddings.half()
        return {name: each.detach().contiguous().numpy() for name, each in named.items()}


def unlabelled(data: Path, known: set[str]) -> list[str]:
    """Speech and news from before February. What reads like a report's opening is likelier drawn."""
    rows = chain(
        television.clips(data, "january"),
        corpora.rows(data, "npr_bulletins"),
        corpora.rows(data, "us_radio_2024"),
        (row for row in corpora.rows(data, "bbc_global_news_asr") if row["split"] == "train"),
        (row for row in corpora.rows(data, "wikipedia_current_events") if row["time"] < "2025"),
    )
    texts = (corpora.transcript(row).full_text for row in rows)
    said = {spoken(text[start:end], "en") for text in texts for start, end in sentence_spans(text)}
    sentences = sorted(each for each in said - known if 0 < len(each) <= MAX_CHARACTERS)
    odds = [opening_logit(each, "en") + _chance.gumbel(scale=1.5) for each in sentences]
    return [sentences[place] for place in np.argsort(odds)[-_SENTENCES:]]


def batches(rows: list[list]) -> list[np.ndarray]:
    """The places of rows that have one length, so that none needs padding."""
    lengths = np.array(list(map(len, rows)))
    alike = (_chance.permutation(np.flatnonzero(lengths == length)) for length in np.unique(lengths))
    return [part for own in alike for part in np.array_split(own, 1 + len(own) // _BATCH)]


@torch.inference_mode()
def teacher_vectors(sentences: list[str]) -> np.ndarray:
    model = AutoModel.from_pretrained(TEACHER, num_hidden_layers=_LAYERS).to(torch.bfloat16)
    pieces = AutoTokenizer.from_pretrained(TEACHER)(sentences)["input_ids"]
    vectors = np.empty((len(sentences), model.config.hidden_size), np.float32)
    for batch in batches(pieces):
        vectors[batch] = model(torch.tensor([pieces[n] for n in batch])).last_hidden_state.float().mean(1)
    return vectors


def distilled(sentences: list[str], logits: np.ndarray) -> Student:
    torch.manual_seed(0)
    student, rows = Student(), list(map(style.slots, sentences))
    wanted = torch.tensor(logits / _TEMPERATURE, dtype=torch.float32).sigmoid()
    steps = [(torch.tensor([rows[n] for n in batch]), wanted[batch]) for batch in batches(rows)]
    optimiser = torch.optim.AdamW(student.parameters(), _RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _EPOCHS * len(steps), pct_start=0.1)
    for step in chain(*(_chance.permutation(len(steps)) for _ in range(_EPOCHS))):
        slots, targets = steps[step]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            student(slots) / _TEMPERATURE, targets, reduction="sum"
        )
        optimiser.zero_grad()
        (loss / _BATCH).backward()
        optimiser.step()
        schedule.step()
    return student


def main(data: Path) -> None:
    labels = {said.sentence.text: label for _, said, label in labelled(data)}
    teacher = make_pipeline(StandardScaler(), LogisticRegression(C=0.008, max_iter=500))
    teacher.fit(teacher_vectors(list(labels)), list(labels.values()))
    sentences = unlabelled(data, set(labels))
    logits = teacher.decision_function(teacher_vectors(sentences))
    caseless = [each.lower() for each in sentences[::_CASELESS_EVERY]]  # as captions have them
    save("style", distilled([*sentences, *caseless], np.r_[logits, logits[::_CASELESS_EVERY]]).arrays())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
