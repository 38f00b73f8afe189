"""Whether a source leaves out the very thing that a claim alleges. It knows only English."""

from rumornet.matching.terms import Wording, listed, stem_of

# What makes a claim worth checking. The words on a line can stand for one another.
_KINDS = [
    frozenset(map(stem_of, line.split()))
    for line in listed(
        """
        die kill murder fatal deadly lethal suicide assassinate execute behead massacre slain slay
        slaughter shoot euthanize drown hanged body bodies passed,
        arrest jail prison indict charged convict sentence detain bust custody guilty caught raid,
        rig fraud steal theft cheat tamper flip switch hack manipulate shred shredded dump
        destroy burn discard embezzle launder bribe corrupt scam illegal smuggle forge breach,
        ban outlaw prohibit forbid illegal criminalize block bar cancel remove abolish pull stop end
        censor confiscate seize,
        force mandatory compulsory require must order mandate make,
        secret hide hidden conceal cover leak covert quietly expose reveal,
        cancer tumor autism infertile infertility sterilize dementia poison toxic contaminate
        parasite infect carcinogen lace taint,
        cure heal reverse treat remedy prevent,
        attack bomb explode explosion blast invade missile strike assault beat stab shoot terror
        gunman hostage beaten,
        collapse crash sink sank derail destroy fell fall,
        kidnap abduct traffick rape molest abuse pedophile,
        stage fake hoax actor phony fabricate deliberately purpose arson,
        bankrupt insolvent close shut freeze,
        resign quit fired step, recall, endorse support back, flee escape left
        """,
        ",",
    )
]
# These can stand for an allegation in a source, but are too common to be one in a claim.
_MILD = frozenset(
    stem_of(word)
    for word in listed("""
    body bodies passed switch dump bar remove pull stop end require must order make cover reveal
    treat prevent beat strike fell fall actor purpose close step support back left block caught
    sentence stage fired
    """)
)
_ALLEGING = frozenset().union(*_KINDS) - _MILD


def omits_allegation(source: Wording, claim: Wording) -> bool:
    """As "the machines passed their test" does, beside "the machines were rigged"."""
    alleged = claim.stems & _ALLEGING
    if not alleged or source.stems & _ALLEGING:
        return False
    return not any(kind & alleged and kind & source.stems for kind in _KINDS)
