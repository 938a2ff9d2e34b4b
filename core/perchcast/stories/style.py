"""How much a sentence reads like the opening line of a news report."""

import math

import regex

_PARTICIPLE = (
    r"\w+(?:ed|en|wn|ught)|become|begun|burst|cut|found|held|hit|left|lost|made|met|paid|put|quit|said|sent"
    "|set|shot|shut|sold|struck|sunk|swept|told|won"
)
# Each pattern that a sentence matches multiplies its score. They were chosen by reading the headlines of
# the BBC's training episodes. Other languages go by the rules for all.
_RULES = {
    "all": {r"\?$|\.\.\.": 0.4},
    "en": {
        # It leans on the sentence before.
        r"^(?:And|But|So|Well|Yes|No|Now|Also|He|She|It|They|This|That|These|Those|His|Her|Their|Still|Indeed"
        r"|Meanwhile|First|Next|Finally|Coming up|All|Then|Here|There|By|If|When|Some|Perhaps|Another"
        r"|Mr|Mrs|Ms|Dr|Professor|What|Which|Because|However|Yet|Or)\b": 0.4,
        r"^The (?:case|two|key|number|move|decision|\d+-year-old)\b": 0.6,
        r"^(?:After|Across|As|At|Although|Despite|For|From|In|On|One of|Since|While|With)\b": 0.7,
        r"\b(?:he|she|him|they|them)\b": 0.7,
        # It is someone's own speech, or is about the programme.
        r"\b(?:I|me|us|[Ww]e|[Yy]ou|[Oo]ur|[Mm]y|[Yy]our)\b": 0.4,
        r"\b(?:[Pp]od(?:cast)?|correspondent|report(?:er|ing|s from)|spoke to|speaking|BBC(?! has))\b": 0.4,
        # News is told in the present perfect, and its background in the past.
        rf"\b(?:has|have) (?:\w+ly |been )?(?:{_PARTICIPLE})\b": 1.35,
        r"\b(?:says?|is to|are to)\b": 1.1,
        r"\b(?:was|were|had)\b": 0.85,
    },
    "de": {
        r"(?i)^(?:und|aber|doch|auch|er|sie|dabei|damit|das ist)\b": 0.4,
        r"(?i)\b(?:ich|wir|uns|unser\w*)\b": 0.4,
    },
}
_COMPILED = {
    language: [(regex.compile(pattern), factor) for pattern, factor in (_RULES["all"] | rules).items()]
    for language, rules in _RULES.items()
}
BEST_STYLE = max(math.prod(max(1, factor) for _, factor in rules) for rules in _COMPILED.values())
"""No sentence's style is above this."""

# A presenter's link, or the name of the last reporter, which a recogniser often joins to the next item.
_LEAD_IN = regex.compile(
    r"^(?:(?:Let's go to|To) [\w ]{3,25}?(?: now,?|,) (?:and|where) "
    r"|(?:And |Now,? |Next, |Also, |Meanwhile, |[Ff]inally, |Also in this podcast, )+"
    r"|\p{Lu}\w+(?: \p{Lu}\w+)?, (?=(?:the|an?|police) [^,]*$))"
)


def without_lead_in(sentence: str, language: str) -> str:
    """The sentence from where its news begins."""
    if language != "en" or not (lead_in := _LEAD_IN.match(sentence)) or lead_in.end() == len(sentence):
        return sentence
    return sentence[lead_in.end()].upper() + sentence[lead_in.end() + 1 :]


def news_style(sentence: str, language: str) -> float:
    """Above 1 for a likely opening line, and below for one that cannot stand alone."""
    rules = _COMPILED.get(language, _COMPILED["all"])
    return math.prod(factor for pattern, factor in rules if pattern.search(sentence))
