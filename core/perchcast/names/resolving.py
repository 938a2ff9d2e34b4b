"""Tell which spellings are one name: "Hegseth", "Pete Hegseth", and a recogniser's "Pete Hexth"."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set

from rapidfuzz import fuzz, process

from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.lexicon import word_lists
from perchcast.text.sounds import sound_key

_MEANT_SHARE = 0.75  # one word alone means the person who has this share of the full names with it
_FULL_NAME_SHARE = 0.05  # and who is named in full this often, beside the word alone
_MOST_HEIRS = 1000  # only the commonest names draw other spellings, which bounds the work
_ALIKE, _ALIKE_IN_PART = 82, 62  # of 100: whole names' sounds, and one word's where the other is the same
_EVERYDAY = 3.6  # a Zipf frequency; a commoner first name, alone, may be anyone's
_SHORTEST_MISHEARD = 5  # letters; a shorter word may be an acronym


def heirs(
    people: Mapping[str, int], others: Mapping[str, int], storylines: Mapping[str, Set], language: str
) -> dict[str, str]:
    """For each folded name that counts under another, that other. The arguments give each one's mentions.

    Sound alone joins nothing: the two must stand in one storyline, and the rarer must be no known word.
    """
    zipf, found = zipf_frequencies(language), dict[str, str]()
    by_surname, by_first = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    sounds: dict[str, str] = {}

    def meet(name: str, other: str) -> bool:
        return not storylines[name].isdisjoint(storylines[other])

    def misheard(word: str, known: str) -> bool:
        keys = sound_key(word), sound_key(known)
        if word in zipf and known in zipf:
            return keys[0] == keys[1] and abs(len(word) - len(known)) <= (word[-1] == known[-1])
        return (
            keys[0][:1] == keys[1][:1] and max(fuzz.ratio(word, known), fuzz.ratio(*keys)) >= _ALIKE_IN_PART
        )

    def sounding_like(name: str, known: Mapping[str, str], meant: Mapping[str, str]) -> str | None:
        if len(name) < _SHORTEST_MISHEARD or all(word in zipf for word in name.split()):
            return None
        alike = process.extract(_sounds(name), known, scorer=fuzz.ratio, score_cutoff=_ALIKE)
        return next((other for *_, other in alike if meet(name, meant.get(other, other))), None)

    for name in sorted((each for each in people if " " in each), key=lambda each: (-people[each], each)):
        first, last = name.split()[0], _surname(name)
        if people.get(opening := " ".join(name.split()[:2]), 0) > people[name]:
            if not name.endswith((" jr", " sr")):  # the next name has run into this one
                found[name] = found.get(opening, opening)
            continue
        same = [each for each in by_surname[last] if each.split()[0] == first or name.endswith(f" {each}")]
        alike = [each for each in by_surname[last] if misheard(first, each.split()[0])]
        alike += [each for each in by_first[first] if misheard(last, _surname(each))]
        same += [each for each in alike if meet(name, each)]
        if heir := next(iter(same), None) or sounding_like(name, sounds, {}):
            found[name] = heir
        elif len(sounds) < _MOST_HEIRS:
            sounds[name] = _sounds(name)
            by_surname[last].append(name)
            by_first[first].append(name)

    holders: dict[str, Counter[str]] = defaultdict(Counter)
    for name in (each for each in people if " " in each):
        person = found.get(name, name)
        if not name.startswith(f"{person} "):  # a name that ran on ends in no surname of this person
            for word in {name.split()[0], _surname(name)}:  # some languages put the family name first
                holders[word][person] += people[name]
    meant = {
        word: heir
        for word, own in holders.items()
        for heir, count in own.most_common(1)
        if count >= max(_MEANT_SHARE * own.total(), _FULL_NAME_SHARE * people.get(word, 0))
        and (not heir.startswith(f"{word} ") or zipf.get(word, RARE) < _EVERYDAY)
    }
    surnames = {each: _sounds(each) for each, heir in meant.items() if heir in sounds}
    for name in (each for each in people if " " not in each):
        surname = name if name in holders else sounding_like(name, surnames, meant)
        if (heir := meant.get(surname or "")) and (name == surname or people[name] <= people[heir]):
            found[name] = heir  # a mishearing is rarer than the name

    sounds = {}
    for name in sorted(others, key=lambda each: (-others[each], each)):
        if heir := sounding_like(name, sounds, {}):
            found[name] = heir
        elif len(sounds) < _MOST_HEIRS:
            sounds[name] = _sounds(name)

    counts = {**people, **others}
    pairs = [
        (_initials(name), name) for name in sorted(counts, key=lambda each: -counts[each]) if " " in name
    ]
    pairs = [
        (short, name)
        for short, name in pairs
        if short in counts and _is_spelt_out(short, name, counts, storylines)
    ]
    for short, _, name in (each.partition(" = ") for each in word_lists(language).same_names):
        pairs += [(short, name)] * (short in counts and name in counts)
    for short, name in pairs:
        if short not in found and found.get(name, name) != short:
            found[short] = found.get(name, name)
    return {name: found.get(heir, heir) for name, heir in found.items()}


def _is_spelt_out(short: str, name: str, counts: Mapping[str, int], storylines: Mapping[str, Set]) -> bool:
    """Initials are a name's if that is no rarity beside them, and has half of its storylines with them."""
    shared = len(storylines[name] & storylines[short])
    return counts[name] >= max(2, _FULL_NAME_SHARE * counts[short]) and 2 * shared >= len(storylines[name])


def are_alike(one: str, other: str) -> bool:
    """Whether an editor should look at the pair."""
    return _surname(one) == _surname(other) or fuzz.ratio(_sounds(one), _sounds(other)) >= _ALIKE


def _initials(name: str) -> str:
    bare = name.removesuffix(" jr")
    return "".join(word[0] for word in bare.split() if word not in ("of", "the", "and")) + name[len(bare) :]


def _surname(name: str) -> str:
    return name.removesuffix(" jr").removesuffix(" sr").split()[-1]


def _sounds(name: str) -> str:
    return "".join(map(sound_key, name.split()))
