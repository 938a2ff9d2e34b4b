"""Tell a correction from another programme that was saved under the same path."""

import hashlib
from collections import Counter
from itertools import pairwise

from rapidfuzz.distance import Indel

from perchcast.reading.ids import file_of, is_path_made
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.cleaning import plain_tokens
from perchcast.text.transcript import Transcript, epoch_seconds

# From `benchmarks.reading --corrections`: what a correction keeps of the stored text's pairs of words.
MIN_KEPT_SHARE = 0.7
_SHORT_TOKENS, _MIN_SHORT_SIMILARITY = 30, 0.85  # in a headline, one typo spoils too many of the pairs
_VERSIONS_COMPARED = 10  # an edit is of a recent programme


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def stored_id(state: State, transcript: Transcript) -> str:
    """The id of the transcript that this one repeats or corrects, or else one that replaces nothing.

    An id that its sender chose always stands.
    """
    name, rows = transcript.id, state.transcripts
    if not is_path_made(name):
        return name
    own, held = digest(transcript.full_text.encode()), rows.get(name)
    successor = f"{name}~{own[:4].hex()}"
    if held and held.digest == own:
        return name
    file = file_of(name)
    is_rewritten = held or rows.has_successor(file)  # so a table's rows may have moved
    if is_rewritten and (same := rows.with_text(own, transcript.time, transcript.source, file)):
        return same
    if rows.get(successor):
        return successor
    versions = [*rows.successors(name, _VERSIONS_COMPARED), *([held] if held else [])]
    if not versions:
        return name
    tokens = plain_tokens(transcript.full_text)
    kept = {row.id: _kept_of(state, row, tokens) for row in versions if not _aired_apart(row, transcript)}
    nearest = max(kept, key=kept.__getitem__, default=None)
    return nearest if nearest and kept[nearest] >= MIN_KEPT_SHARE else successor


def kept_share(old: list[str], new: list[str]) -> float:
    """How much of an old text a new one holds. Additions do not count against it, as they lose nothing."""
    pairs, new_pairs = (Counter(pairwise(["", *tokens, ""])) for tokens in (old, new))
    kept = (pairs & new_pairs).total() / pairs.total() if old else 1.0
    if max(len(old), len(new)) <= _SHORT_TOKENS:
        letters = Indel.normalized_similarity(
            " ".join(old), " ".join(new), score_cutoff=_MIN_SHORT_SIMILARITY
        )
        return max(kept, letters)
    return kept


def _kept_of(state: State, row: TranscriptRow, new: list[str]) -> float:
    old = plain_tokens("".join(each.text for each in state.segments.of(row.id)))
    if row.details is None and new:  # the readers of format 1 took some markup and time stamps for speech
        return max(kept_share(old, new), kept_share(new, old))
    return kept_share(old, new)


def _aired_apart(row: TranscriptRow, transcript: Transcript) -> bool:
    """Hourly bulletins can share most of their words."""
    return bool(row.time and transcript.time and epoch_seconds(row.time) != epoch_seconds(transcript.time))
