"""Keep the probabilities of the watches by meaning up to date with new segments and with answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict

import numpy as np
from cachetools import LRUCache
from scipy.special import expit

from perchcast.query.saved_watches import MODEL, UNREAD, load_model, unread
from perchcast.state.chances import LIKELY, ChanceRow
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.watches import learner
from perchcast.watches.features import FeatureMatrix, Features
from perchcast.watches.learner import Model, Scorer
from perchcast.watches.meaning import Subject

# An answer at once moves the latest segments, and as many of the most doubtful. The rest follow in steps.
AT_ONCE, _A_STEP = 4000, 1000
_LEAST_STORED, _LEAST_CHANGE, _LEAST_CACHED = 0.02, 0.01, 0.1  # probabilities
_LIKELIEST = 30
_LONGEST_SECONDS = 600  # a longer segment is no better a question
_HITS_A_WORD = 200  # older segments that are looked at as examples
# A watch with no answers takes better examples once the archive has grown by this share or this many
# segments, and at once if they are better by this factor, as when its subject first airs.
_GROWTH, _MOST_GROWTH, _STRONGER = 0.5, 5000, 1.3

Moved = Callable[[int, list[int], list[int]], None]
"""Hears of a watch's number, and of the stored segments that now count for it, and that no longer do."""


class Learning:
    """Subjects and models are held by the subject's number. `cache` may outlast the engine."""

    def __init__(self, state: State, cache: LRUCache[int, Features], on_moved: Moved) -> None:
        self._state, self._cache, self._on_moved = state, cache, on_moved
        self._model = identity(state).model
        self.subjects: dict[int, Subject] = {}
        self._models: dict[int, Model] = {}
        self._scorer: Scorer | None = None
        self._stale: set[int] = set()
        self._unread = unread(state)

    @property
    def is_reading(self) -> bool:
        """Whether `read_on` has older segments left to score."""
        return bool(self._unread)

    def resume(self, subject: Subject) -> None:
        """Go on with a stored watch."""
        self.subjects[subject.number] = subject
        if model := load_model(self._state, subject):
            self._models[subject.number], self._scorer = model, None

    def learn(self, subject: Subject) -> None:
        """For a watch that is new, or has other answers."""
        self.subjects[subject.number] = subject
        latest = self._fit(subject)
        self._set_unread(self._unread | {subject.number: min(latest, default=0)})

    def remove(self, number: int) -> None:
        self._state.chances.delete(row.key for row in self._state.chances.of_watch(number))
        self._state.arrays.delete(f"{MODEL}{number}")
        self._state.notes.delete([f"{MODEL}{number}"])
        self._models.pop(number, None)
        self._scorer = None
        del self.subjects[number]
        self._set_unread(self._unread | {number: 0})

    def forget(self, erased: Sequence[SegmentRow]) -> None:
        """What rests on these is learned anew by `renew`, once their corrections are stored."""
        numbers, origins = {each.segment for each in erased}, {each.origin for each in erased}
        for number, model in self._models.items():
            subject = self.subjects[number]
            if numbers & {*model.examples.tolist()} or origins & {*subject.answers, *subject.seeds}:
                self._stale.add(number)

    def renew(self) -> None:
        stale, self._stale = self._stale & self.subjects.keys(), set()
        for number in sorted(stale):
            self.learn(self.subjects[number])

    def add(self, segments: Sequence[SegmentRow]) -> None:
        """Score segments that have just been stored. Their mentions are left to the caller."""
        if not self.subjects or not (rows := self._features_of(segments)):
            return
        matrix, first = FeatureMatrix(rows), rows[0].segment
        self._cache.update((row.segment, row) for row in rows)
        numbers, (logits, fits) = list(self._models), self._logits(matrix)
        best = dict(zip(numbers, fits.max(axis=0).tolist(), strict=True))
        renewed = [n for n in self.subjects if n in self._stale or self._has_better_examples(n, best, first)]
        for number in renewed:
            self._fit(self.subjects[number], first)
        if renewed:
            numbers, (logits, _) = list(self._models), self._logits(matrix)
        for column in np.flatnonzero(expit(logits.max(axis=0)) >= _LEAST_STORED).tolist():
            if numbers[column] not in renewed:
                self._store(numbers[column], matrix, logits[:, column], None, first)

    def read_on(self) -> None:
        """Score the next of the older segments, for the watches that have come equally far."""
        end = max(self._unread.values())
        watches = [number for number, own in self._unread.items() if own == end]
        start = (end - 1) // _A_STEP * _A_STEP
        if rows := self._features_of(self._state.segments.between(start, end)):
            languages = [self.subjects[each].language for each in watches]
            matrix = FeatureMatrix(rows)
            logits, _ = Scorer([self._models[each] for each in watches], languages).logits(matrix)
            near = np.flatnonzero(expit(logits.max(axis=1)) >= _LEAST_CACHED)
            self._cache.update((rows[row].segment, rows[row]) for row in near)
            for column, number in enumerate(watches):
                self._store(number, matrix, logits[:, column], None)
        self._set_unread(self._unread | dict.fromkeys(watches, start))

    def _fit(self, subject: Subject, first_new: int | None = None) -> list[int]:
        """Make its model, and score the segments that matter most. Gives the numbers of the latest."""
        state, number = self._state, subject.number
        present = state.segments.with_origins([*subject.answers, *subject.seeds])
        answers = {present[origin]: own for origin, own in subject.answers.items() if origin in present}
        seeds = [present[origin] for origin in subject.seeds if origin in present]
        hits = (
            state.index.newest_with_word(each, _HITS_A_WORD)
            for each in (" ".join(subject.words), *subject.words)
        )
        latest = state.segments.latest_numbers(AT_ONCE)
        possible = {*latest, *seeds, *(each for own in hits for each in own)}
        before = state.chances.of_watch(number)
        doubtful = sorted(before, key=lambda row: (not row.answered, -row.worth))[: AT_ONCE + len(answers)]
        if first_new is not None and not answers:  # new text waits for this, so the unlikely ones stay
            doubtful = [row for row in doubtful if row.probability >= _LEAST_CACHED]
            possible |= {row.segment for row in doubtful}
        self._stale.discard(number)
        if not (rows := self._features({*possible, *answers, *(row.segment for row in doubtful)})):
            return []
        matrix, chosen = FeatureMatrix(rows), [row for row in rows if row.segment in possible]
        candidates = FeatureMatrix(chosen) if 0 < len(chosen) < len(rows) else matrix
        seeds = seeds or [segment for segment, own in answers.items() if own[-1]]
        model, worths = learner.describe(subject, candidates, np.isin(candidates.segments, seeds)), {}
        if answered := [row for row in rows if row.segment in answers]:
            yes = [answers[row.segment][-1] for row in answered]
            model, again = learner.teach(model, subject.language, FeatureMatrix(answered), yes)
            for row, is_on, worth in zip(answered, yes, again.tolist(), strict=True):
                may_ask_again = len(answers[row.segment]) == 1 and len(answers) > 2  # "the rest" takes two
                worths[row.segment] = float(is_on), worth if may_ask_again else 0
        state.arrays.set(f"{MODEL}{number}", asdict(model))
        state.notes.set(f"{MODEL}{number}", latest[0])
        self._models[number], self._scorer = model, None
        self._store(
            number, matrix, Scorer([model], [subject.language]).logits(matrix)[0][:, 0], worths, first_new
        )
        return latest

    def _has_better_examples(self, number: int, best: Mapping[int, float], segment: int) -> bool:
        if (model := self._models.get(number)) is None:
            return True
        subject = self.subjects[number]
        if subject.answers or not subject.words or best[number] <= min(model.example_scores, default=0):
            return False
        fitted = self._state.notes.get(f"{MODEL}{number}", int) or 0
        is_stronger = best[number] >= _STRONGER * max(model.example_scores, default=0)
        return is_stronger or segment - fitted >= min(_GROWTH * fitted, _MOST_GROWTH)

    def _store(
        self,
        watch: int,
        matrix: FeatureMatrix,
        logits: np.ndarray,
        answers: Mapping[int, tuple[float, float]] | None,
        first_new: int | None = None,
    ) -> None:
        """`answers` has each one's probability, and the worth of asking again. Without, stored ones stand."""
        table, chances = self._state.chances, expit(logits)
        keys = table.key(watch, 0) + matrix.segments
        is_new = first_new is not None and matrix.segments[0] >= first_new
        before = {} if is_new else {row.segment: row for row in table.many(keys.tolist())}
        least = _LEAST_STORED
        if answers is not None:  # where nothing is likely, there must still be something to ask
            least = min(least, np.sort(chances)[-_LIKELIEST - len(answers) :][0])
        answers = answers or {}
        kept = (chances >= least) | np.isin(matrix.segments, [*before, *answers])
        rows, dropped, moved = [], [], ([], [])  # type: ignore[var-annotated]
        for key, segment, chance, airtime in zip(
            *(each[kept].tolist() for each in (keys, matrix.segments, chances, matrix.airtimes)), strict=True
        ):
            old, is_answered = before.get(segment), segment in answers
            if old and old.answered and not is_answered and self._is_answered(watch, segment):
                continue
            chance, worth = answers.get(segment, (chance, chance * (1 - chance)))
            was, counts = old.probability if old else 0, chance >= LIKELY
            if counts != (was >= LIKELY):
                moved[not counts].extend([segment] if first_new is None or segment < first_new else [])
            elif old and not (is_answered or old.answered) and abs(chance - was) < _LEAST_CHANGE:
                continue
            if chance >= least or is_answered:
                rows.append(
                    ChanceRow(key, segment, chance, worth * min(airtime, _LONGEST_SECONDS), is_answered)
                )
            else:
                dropped.append(key)
        table.put(rows)
        table.delete(dropped)
        if any(moved):
            self._on_moved(watch, *moved)

    def _is_answered(self, watch: int, segment: int) -> bool:
        return self._state.segments[segment].origin in self.subjects[watch].answers

    def _logits(self, matrix: FeatureMatrix) -> tuple[np.ndarray, np.ndarray]:
        if not self._models:
            return (none := np.empty((len(matrix.segments), 0))), none
        languages = [self.subjects[number].language for number in self._models]
        self._scorer = self._scorer or Scorer(list(self._models.values()), languages)
        return self._scorer.logits(matrix)

    def _features(self, numbers: set[int]) -> list[Features]:
        found = {number: self._cache[number] for number in numbers if number in self._cache}
        loaded = {
            row.segment: row for row in self._features_of(self._state.segments.many(numbers - found.keys()))
        }
        self._cache.update(loaded)
        return [row for _, row in sorted((found | loaded).items())]

    def _features_of(self, segments: Iterable[SegmentRow]) -> list[Features]:
        return [Features.of(each) for each in segments if not self._model.is_foreign(each.language)]

    def _set_unread(self, ends: dict[int, int]) -> None:
        oldest = self._state.segments.numbers().start
        self._unread = {number: end for number, end in ends.items() if end > oldest}
        self._state.notes.set(UNREAD, self._unread)
