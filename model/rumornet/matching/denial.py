"""Whether a text denies, negates or only asks what another asserts. It knows only English."""

import re
from collections.abc import Iterator

from rumornet.matching.terms import SHORT_CLAIM, Wording, listed

_FALSE = r"(?:hoax\w*|fake|false|myth|lie|joke|satire|rumou?r|conspiracy|misinformation|drill)"
# Each names falsehood in order to insist on the claim.
_INSISTING = re.compile(
    rf"\b(?:not|no|never) (?:(?:a|an|just|some|even|another) )*{_FALSE}"
    rf"|\b(?:call\w*|say\w*|said|tell|told|claim\w*|thought|label\w*) (?:\w+ ){{1,4}}{_FALSE}"
    r"(?: \w+)?(?: [,.])? (?:but|yet|turns out)\b"
    r"|\b(?:they|media|government|officials|fact checkers) (?:\w+ ){0,2}"
    r"(?:deny|denies|denied|denying|lie|lied|lying) (?:(?:it|this|to you|to us) )?"
    r"(?:, )?(?:but|yet|:)"
    r"|\bfake (?:news )?media\b|\bnot (?:lying|kidding|joking|making this up|make this up)\b"
    r"|\bnot (?:only|believe|tell|want you|forget|report\w*|know|realize|see[n]?)\b"
    r"|\bnever forget\b|\b(?:if|why) (?:\w+ ){0,3}(?:not|nobody|no)\b"
    r"|\b(?:it or|or|why|like it or) not\b|\bno (?:wonder|doubt|way)\b"
)
_DEBUNKING = re.compile(
    r"\b(?:hoax\w*|fake[ds]?|false(?:ly|hoods?)?|debunk\w*|untrue|den(?:y|ies|ied|ial|ying)"
    r"|refut\w+|myths?|satir\w+|parody|bogus|baseless\w*|unfounded|unsubstantiated|fabricat\w+"
    r"|photoshop\w*|doctored|phony|edited|altered|manipulated|deepfake\w*|forge(?:d|ry)|[md]isinfo\w*"
    r"|disprove[dns]?|retract\w*|snopes|politifact|fact ?check\w*|misleading|nonsense|made up"
    r"|unharmed|alive and well|still alive|old wives|urban legend|chain letter|out of context"
    r"|(?:no|zero|without|not any|nothing to) (?:\w+ )?"
    r"(?:evidence|proof|truth|record|sign|link|basis|connection|support|suggest)"
    r"|(?:not|never) (?:true|real|happen\w*|the case|a thing|exist\w*|fall for|be fooled)"
    r"|(?:is|are|a|all|total|another) (?:lies?|bs|bullshit|rubbish|scam)"
    r"|(?:reject|dismiss|disput|counter|quash|slam|laugh|despite|contrary|ignor)\w* (?:\w+ ){0,3}"
    r"(?:claims?|reports?|rumou?rs?|allegations?|stor(?:y|ies)|messages?|posts?)"
    r"|(?:stop|not) (?:sharing|share|spreading|believing)|conspiracy theor\w+"
    r"|(?:dumb|stupid|gullible|idiots?|morons?|people who|anyone who) (?:\w+ ){0,3}"
    r"(?:believ|think)\w*|(?:ai|computer) generated|generated (?:by|with) ai"
    r")\b|^(?:no|nope) [,.!-]"
)
# How people speak of a claim that others make.
_DISTANCING = re.compile(
    r"\b(?:wrongly|incorrect\w*|erroneous\w*|clarif\w+|speculat\w+|conspirac\w+|blam\w+|propaganda"
    r"|anti ?va[cx]+ers?|apologi[sz]\w+ (?:\w+ ){0,6}for"
    r"|(?:people|those|who|everyone|anyone|for|stop|when) (?:\w+ ){0,2}"
    r"(?:saying|claim(?:s|ed|ing)?|believing))\b"
)
# These are said of a claim, even of a claim that something is fake.
_RULING = re.compile(r"\b(?:debunk\w*|disprove[dn]|refuted)\b")
_NEGATIONS = frozenset(listed("neither never no nobody none nor not nothing zero"))
_IMPLIED_NEGATIONS = re.compile(
    r"\b(?:without|refus\w+|fail\w*|ban\w*|stop\w*|den[iy]\w+|lack\w*|un\w{4,}|against|declin\w+"
    r"|prohibit\w*|forbid\w*|remov\w+|cancel\w*|illegal\w*|prevent\w*|impossible)\b"
)
_STOPS = frozenset(".!?")
_PAUSES = _STOPS | {*":;,-", "but", "and", "because", "if", "unless", "though"}
_NEGATION_REACH = 5
_CENTRAL_SHARE = 0.5
_QUESTION = re.compile(
    r"^(?:is|are|was|were|do|does|did|has|have|can|could|will) (?!you|anyone|not|we )"
    r"[^.!?]*\?[ ?!]*$"
)


def debunks(source: Wording, claim: Wording) -> bool:
    """Whether just one calls the matter false. A claim can itself be that something was faked."""
    said, claimed = _asserted(source), _asserted(claim)
    if any(cue.search(said) and not cue.search(claimed) for cue in (_DISTANCING, _RULING)):
        return True
    return bool(_DEBUNKING.search(said)) != bool(_DEBUNKING.search(claimed))


def negates(source: Wording, claim: Wording) -> bool:
    """Whether just one negates what they share."""
    shared = source.stems & claim.stems
    # A fact-checker's long sentence often has a "not" in a clause that is beside the point.
    claim_ends = _PAUSES if len(claim.stems) > SHORT_CLAIM else _STOPS
    in_source, in_claim = _negated(source, shared, _STOPS), _negated(claim, shared, claim_ends)
    if bool(in_source) == bool(in_claim):
        return False
    negating, other = (source, claim) if in_source else (claim, source)
    if (in_source or in_claim) <= _negated_anywhere(other):
        return False
    # "Refused to sign" agrees with "did not sign".
    return set(_IMPLIED_NEGATIONS.findall(" ".join(other.tokens))) <= set(negating.tokens)


def repeats_denial(source: Wording, claim: Wording) -> bool:
    """Whether the claim is itself a denial, which the source makes too."""
    if calls_false(claim):
        return calls_false(source)
    return not _negated_anywhere(claim).isdisjoint(_negated_anywhere(source))


def calls_false(wording: Wording) -> bool:
    return bool(_DEBUNKING.search(_asserted(wording)))


def insists(source: Wording) -> bool:
    """As in "Not a hoax:"."""
    return bool(_INSISTING.search(" ".join(source.tokens)))


def only_asks(source: Wording, claim: Wording) -> bool:
    return bool(_QUESTION.match(" ".join(source.tokens))) and "?" not in claim.tokens


def _asserted(wording: Wording) -> str:
    """Its tokens, with a stand-in for each that only insists."""
    return _INSISTING.sub(
        lambda found: " ".join("_" * len(found[0].split())), " ".join(wording.tokens)
    )


def _negated(wording: Wording, shared: frozenset[str], ends: frozenset[str]) -> set[str]:
    """The words that a sentence with much of what is shared negates, and no other asserts."""
    negated: set[str] = set()
    asserted: set[str] = set()
    for sentence in _sentences(wording, ends):
        if len(sentence.keys() & shared) >= _CENTRAL_SHARE * len(shared):
            for stem, is_negated in sentence.items():
                (negated if is_negated else asserted).add(stem)
    # "Would not dare ask Clinton" denies nothing of Clinton.
    names = {term.stem for term in wording.terms if term.capital}
    return (negated - asserted) & (shared - names)


def _negated_anywhere(wording: Wording) -> set[str]:
    return {stem for part in _sentences(wording, _STOPS) for stem in part if part[stem]}


def _sentences(wording: Wording, ends: frozenset[str]) -> Iterator[dict[str, bool]]:
    """Each one's stems, with whether a negation comes shortly before."""
    stems = {term.place: term.stem for term in wording.terms}
    sentence: dict[str, bool] = {}
    reach = 0
    for place, token in enumerate([*_asserted(wording).split(), "."]):
        reach = _NEGATION_REACH if token in _NEGATIONS else 0 if token in _PAUSES else reach - 1
        if place in stems:
            sentence[stems[place]] = reach > 0 or sentence.get(stems[place], False)
        if token in ends:
            yield sentence
            sentence = {}
