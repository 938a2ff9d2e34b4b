"""Two measures of whether topic ids keep their meaning, for the tests and the benchmarks."""

from itertools import chain

import numpy as np

from perchcast.engine import offline
from perchcast.records import Assignment, Topic
from perchcast.text.words import content_words


class Heard:
    """What a consumer learns from a stream: each transcript's assignment, and each topic's last record."""

    def __init__(self, engine, *parts):
        self.assignments, self.topics = {}, {}
        for _, records in offline.feed(engine, chain(*parts)):
            self._read(records)
        self._read(offline.renew(engine))

    def _read(self, records):
        for record in records:
            if isinstance(record, Assignment):
                self.assignments[record.id] = record
            elif isinstance(record, Topic):
                self.topics[record.topic] = record

    def ids(self, items):
        return np.array([self.assignments[item.transcript.id].topic for item in items])

    def final(self, topic):
        """The record that reports show for an id, which is its heir's if it was merged."""
        while (heir := self.topics[topic].merged_into) is not None:
            topic = heir
        return self.topics[topic]

    def returned(self, first, others, again):
        """The shares of the returning transcripts, and of the others, that got an id of the first ones."""
        old = self.ids(first)
        return np.isin(self.ids(again), old).mean(), np.isin(self.ids(others), old).mean()

    def label_fit(self, items):
        """The shares of segments that use a word of their label: as it was given, and as it ended."""
        uses = []
        for item in items:
            text = item.transcript.full_text.lower()
            for segment in self.assignments[item.transcript.id].segments:
                words = set(content_words(text[segment.char_start : segment.char_end], frozenset()).forms)
                labels = segment.label, self.final(segment.topic).label
                uses.append([not words.isdisjoint(label.lower().split(", ")) for label in labels])
        return tuple(np.mean(uses, axis=0))
