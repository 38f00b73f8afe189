"""Reasons why two like texts make different claims. Any of them keeps a match from being sure."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Literal, NamedTuple

from rumornet.matching.allegations import omits_allegation
from rumornet.matching.denial import debunks, negates, only_asks
from rumornet.matching.terms import SHORT_CLAIM, Term, Wording, listed, stem_of
from rumornet.matching.vocabulary import Vocabulary

Conflict = Literal[
    "debunk", "negation", "question", "opposite", "number", "name", "roles", "no_allegation"
]

_SHORT_GAP = 3
_AGREEING_NAMES = 2
_ROUNDING = 0.2
_YEARS = range(1900, 2100)
_OPPOSITES = [
    [frozenset(map(stem_of, side.split())) for side in pair.split("/")]
    for pair in listed(
        """
        cause causing trigger spread worsen / prevent cure heal treat protect reverse lower reduce,
        kill harm hurt damage destroy / save rescue protect help,
        rise raise increase soar surge spike double triple higher boost grow jump gain expand
        / fall drop decrease decline cut slash reduce lower plunge shrink halve,
        ban outlaw prohibit forbid block criminalize / allow permit legalize lift protect require,
        approve pass sign accept adopt / reject veto repeal overturn fail,
        support endorse praise back defend thank / oppose condemn criticize denounce attack slam,
        guilty convict / innocent acquit cleared exonerate, arrest jail detain / release freed,
        win victory / lose defeat, die / alive survive recover,
        safe harmless / unsafe dangerous toxic,
        open reopen / close shut, buy / sell, hire / fire, join / leave quit, legal / illegal,
        positive / negative, start begin launch / stop end cancel, add / remove, love / hate,
        best / worst, highest / lowest, good / bad, effective / ineffective useless,
        mandatory compulsory / optional voluntary, import / export, majority / minority
        """,
        ",",
    )
]
_OPPOSITE_LINKS = ({"for", "against"}, {"up", "down"}, {"more", "less"}, {"more", "fewer"})
_NOT_NAMES = frozenset(
    stem_of(word)
    for word in listed("""
    january february march april may june july august september october november december monday
    tuesday wednesday thursday friday saturday sunday president senator sen rep gov governor mr
    mrs dr secretary general gen former america
    """)
)
_JOINERS = frozenset(listed("and or with vs versus by from in , . : -"))


def conflict(source: Wording, claim: Wording, vocabulary: Vocabulary) -> Conflict | None:
    """The first that is found. The rules are for English."""
    if debunks(source, claim):
        return "debunk"
    if negates(source, claim):
        return "negation"
    if only_asks(source, claim):
        return "question"
    swaps = list(_swaps(source, claim))
    if _links_oppose(source, claim) or any(_opposes(swap, source) for swap in swaps):
        return "opposite"
    if any(_changes_number(swap, source, claim) for swap in swaps):
        return "number"
    names = {term.stem for term in claim.terms if vocabulary.is_name(term)} - _NOT_NAMES
    names_agree = len(names & source.stems) >= _AGREEING_NAMES
    if any(_changes_name(swap, vocabulary, names_agree) for swap in swaps):
        return "name"
    if _swaps_roles(source, claim, vocabulary):
        return "roles"
    # A long claim alleges several things, and a post that makes it seldom has them all.
    short = len(claim.stems) <= SHORT_CLAIM
    return "no_allegation" if short and omits_allegation(source, claim) else None


class _Gap(NamedTuple):
    """A run of words that the other text lacks, with the shared word on either side."""

    before: Term | None
    terms: list[Term]
    after: Term | None


class _Swap(NamedTuple):
    """What the source has in the place of some of the claim's words."""

    claimed: _Gap
    said: _Gap
    opens_alike: bool
    closes_alike: bool

    @property
    def enclosed(self) -> bool:
        """Both sides agree, and little lies between them."""
        short = max(len(self.claimed.terms), len(self.said.terms)) <= _SHORT_GAP
        return short and self.opens_alike and self.closes_alike

    def pairs(self) -> list[tuple[Term, Term]]:
        claimed, said = self.claimed.terms, self.said.terms
        if self.enclosed:
            return list(product(claimed, said))
        first = [(claimed[0], said[0])] if self.opens_alike and self.said.before else []
        return first + ([(claimed[-1], said[-1])] if self.closes_alike and self.said.after else [])


def _swaps(source: Wording, claim: Wording) -> Iterator[_Swap]:
    for claimed, said in product(_gaps(claim, source.stems), _gaps(source, claim.stems)):
        opens_alike = _stem(claimed.before) == _stem(said.before)
        closes_alike = _stem(claimed.after) == _stem(said.after)
        if (opens_alike and said.before) or (closes_alike and said.after):
            yield _Swap(claimed, said, opens_alike, closes_alike)


def _stem(term: Term | None) -> str | None:
    return term.stem if term else None


def _gaps(wording: Wording, others: frozenset[str]) -> Iterator[_Gap]:
    before = None
    run: list[Term] = []
    for term in wording.terms:
        if term.stem not in others:
            run.append(term)
            continue
        if run:
            yield _Gap(before, run, term)
        before, run = term, []
    if run:
        yield _Gap(before, run, None)


def _opposes(swap: _Swap, source: Wording) -> bool:
    claimed, said = ({term.stem for term in gap.terms} for gap in (swap.claimed, swap.said))
    return any(
        claimed & own and said & other and not source.stems & own
        for sides in _OPPOSITES
        for own, other in (sides, sides[::-1])
    )


def _links_oppose(source: Wording, claim: Wording) -> bool:
    said, claimed = _links(source), _links(claim)
    return any({claimed[stem], said[stem]} in _OPPOSITE_LINKS for stem in said.keys() & claimed)


def _links(wording: Wording) -> dict[str, str]:
    """The token after each stem, as in "voted against"."""
    tokens = [*wording.tokens, ""]
    return {term.stem: tokens[term.place + 1] for term in wording.terms}


def _changes_number(swap: _Swap, source: Wording, claim: Wording) -> bool:
    """Where another figure agrees, the odd one is more likely a slip than another claim."""
    figures = [term.number for term in claim.terms if term.stem in source.stems and term.number]
    return all(figure in _YEARS for figure in figures) and any(
        _numbers_differ(claimed.number, said.number, source)
        for claimed, said in swap.pairs()
        if claimed.number is not None and said.number is not None
    )


def _changes_name(swap: _Swap, vocabulary: Vocabulary, names_agree: bool) -> bool:
    """Where several names agree, it takes a clearer swap."""

    def names(*terms: Term | None) -> bool:
        return all(t and t.stem not in _NOT_NAMES and vocabulary.is_name(t) for t in terms)

    def adjoins(term: Term, shared: Term | None) -> bool:
        return shared is not None and abs(term.place - shared.place) == 1 and names(shared)

    claimed, said = swap.claimed, swap.said
    if any(_spelt_alike(*pair) for pair in product(claimed.terms, said.terms) if names(*pair)):
        return False
    if _abbreviates(claimed.terms, said.terms) or _abbreviates(said.terms, claimed.terms):
        return False
    for ours, theirs in swap.pairs():
        if not names(ours, theirs):
            continue
        # Two names that end alike are mostly one person's, with and without a first name.
        lengthens = adjoins(ours, claimed.after) != adjoins(theirs, said.after)
        surnames = adjoins(ours, claimed.before), adjoins(theirs, said.before)
        if swap.enclosed and not lengthens:
            return True
        if not (names_agree or adjoins(ours, claimed.after)) and surnames[0] == surnames[1]:
            return True
    return False


def _numbers_differ(claimed: float, said: float, source: Wording) -> bool:
    if claimed in _YEARS or said in _YEARS:
        return claimed in _YEARS and said in _YEARS
    numbers = (term.number for term in source.terms if term.number is not None)
    return all(abs(claimed - number) > _ROUNDING * max(claimed, number) for number in numbers)


def _spelt_alike(first: Term, second: Term) -> bool:
    """As "Megyn" and "Megan", or "Sam" and "Samuel"."""
    one, other = first.stem, second.stem
    if one.startswith(other) or other.startswith(one):
        return True
    return min(len(one), len(other)) > 4 and sum(map(str.__ne__, one, other, strict=False)) <= 1


def _abbreviates(long: list[Term], short: list[Term]) -> bool:
    initials = "".join(term.stem[0] for term in long)
    return any(len(term.stem) > 1 and term.stem in initials for term in short)


def _swaps_roles(source: Wording, claim: Wording, vocabulary: Vocabulary) -> bool:
    """As "A attacked B" and "B attacked A", but not "B was attacked by A" or "B met with A"."""
    said = {term.stem: term for term in source.terms}
    if len(said) < len(source.terms):
        stems = [term.stem for term in source.terms]
        said = {stem: term for stem, term in said.items() if stems.count(stem) == 1}
    shared = [term for term in claim.terms if term.stem in said]
    names = [term for term in shared if vocabulary.is_name(term)]
    for first, last in combinations(names, 2):
        start, end = said[last.stem].place, said[first.stem].place
        acts = any(
            first.place < term.place < last.place
            and start < said[term.stem].place < end
            and term not in names
            for term in shared
        )
        between = claim.tokens[first.place : last.place] + source.tokens[start:end]
        if acts and _JOINERS.isdisjoint(between):
            return True
    return False
