"""Tell which spellings are one name: "Hegseth", "Pete Hegseth", and a recogniser's "Pete Hexth"."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from rapidfuzz import fuzz, process

from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.sounds import sound_key

_MEANT_SHARE = 0.75  # a surname alone means the person who has this share of the full names that end in it
_FULL_NAME_SHARE = 0.05  # and who is named in full this often, beside the surname alone
_MOST_HEIRS = 1000  # only the commonest names draw other spellings, which bounds the work
_ALIKE, _ALIKE_IN_PART = 82, 62  # of 100: whole names' sounds, and one word's where the other is the same
_EVERYDAY = 3.6  # a Zipf frequency; such a word, like "Iran" beside "Iraq", is no mishearing


def heirs(people: Mapping[str, int], others: Mapping[str, int], language: str) -> dict[str, str]:
    """For each folded name that counts under another, that other. The arguments give each one's mentions."""
    zipf, found = zipf_frequencies(language), dict[str, str]()
    by_surname, by_first = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    sounds: dict[str, str] = {}

    def misheard(word: str, known: str) -> bool:
        keys = sound_key(word), sound_key(known)
        least = _ALIKE_IN_PART + 15 * sum(zipf.get(each, RARE) >= _EVERYDAY for each in (word, known))
        return keys[0][:1] == keys[1][:1] and max(fuzz.ratio(word, known), fuzz.ratio(*keys)) >= least

    def sounding_like(name: str, known: Mapping[str, str]) -> str | None:
        if min(zipf.get(word, RARE) for word in name.split()) >= _EVERYDAY:
            return None
        best = process.extractOne(_sounds(name), known, scorer=fuzz.ratio, score_cutoff=_ALIKE)
        return best[2] if best else None

    for name in sorted((each for each in people if " " in each), key=lambda each: (-people[each], each)):
        first, last = name.split()[0], _surname(name)
        if people.get(opening := " ".join(name.split()[:2]), 0) > people[name]:
            if not name.endswith((" jr", " sr")):  # the next name has run into this one
                found[name] = found.get(opening, opening)
            continue
        same = [each for each in by_surname[last] if misheard(first, each.split()[0]) or each in name]
        same += [each for each in by_first[first] if misheard(last, _surname(each))]
        if heir := next(iter(same), None) or sounding_like(name, sounds):
            found[name] = heir
        elif len(sounds) < _MOST_HEIRS:
            sounds[name] = _sounds(name)
            by_surname[last].append(name)
            by_first[first].append(name)

    holders: dict[str, Counter[str]] = defaultdict(Counter)
    for name in (each for each in people if " " in each):
        person = found.get(name, name)
        if not name.startswith(f"{person} "):  # a name that ran on ends in no surname of this person
            holders[_surname(name)][person] += people[name]
    meant = {
        surname: heir
        for surname, own in holders.items()
        for heir, count in own.most_common(1)
        if count >= max(_MEANT_SHARE * own.total(), _FULL_NAME_SHARE * people.get(surname, 0))
        and sum(people[each] for each in by_first.get(surname, ())) < count  # or it is a first name
    }
    surnames = {each: _sounds(each) for each, heir in meant.items() if heir in sounds}
    for name in (each for each in people if " " not in each):
        surname = name if name in holders else sounding_like(name, surnames)
        if (heir := meant.get(surname or "")) and (name == surname or people[name] <= people[heir]):
            found[name] = heir  # a mishearing is rarer than the name

    sounds = {}
    for name in sorted(others, key=lambda each: (-others[each], each)):
        if heir := sounding_like(name, sounds):
            found[name] = heir
        elif len(sounds) < _MOST_HEIRS:
            sounds[name] = _sounds(name)
    return found


def _surname(name: str) -> str:
    return name.removesuffix(" jr").removesuffix(" sr").split()[-1]


def _sounds(name: str) -> str:
    return "".join(map(sound_key, name.split()))
