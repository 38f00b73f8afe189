import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.text.language import reason_to_abstain
from rumornet.text.plain import plain
from rumornet.text.writing import ENGLISH

TEXT = "breaking: the mayor was shot, say police"
# Where each style's letter a is: bold, sans bold, monospace, full-width and circled.
STYLES = (0x1D41A, 0x1D5EE, 0x1D68A, 0xFF41, 0x24D0, ord("a"))
INVISIBLE = ("", "\u200b", "\u200d", "\u00ad", "\u2060", "\ufe0f", "\ufeff", "\u202e", "\u0336")


@given(st.data())
def test_styles_and_invisible_characters_change_nothing(data):
    def styled(letter):
        start = data.draw(st.sampled_from(STYLES)) if letter.isalpha() else ord("a")
        return chr(start + ord(letter) - ord("a")) + data.draw(st.sampled_from(INVISIBLE))

    assert plain("".join(map(styled, TEXT))) == TEXT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @a: @b.example.org Q&amp;A\nnow https://t.co/x via @c", "Q&A now"),
        ("see example.org/a <URL> {{URL}} pic.twitter.com/b 9.5/10 a@b.org", "see 9.5/10 a@b.org"),
        ("\N{POLICE CARS REVOLVING LIGHT}#Ferry\N{TRADE MARK SIGN} sunk\u2026", "Ferry sunk"),
        ("it\u2019s \u201cso\u201d \u2014 caf\u00e9", 'it\'s "so" - caf\u00e9'),
        ("\u0274\u1d07\u1d21\ua731 \U0001f17d\U0001f174\U0001f186", "NEWS NEW"),
        ("虚构 http://t.cn/a消息", "虚构 消息"),
    ],
)
def test_typography_goes_and_words_stay(text, expected):
    assert plain(text) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Özgür Çelikbaş has quit", None),
        ("Małgorzata Świątek hurt in Białystok fire", None),
        ("Andrés Muñóz Ibáñez: Nuñez feud is why I left Málaga", None),
        ("Andrés Muñóz dice que el puente de Málaga no se ha caído", "unsupported_language"),
        (
            "Die Brücke in München ist seit heute früh gesperrt, sagt die Polizei",
            "unsupported_language",
        ),
    ],
)
def test_foreign_names_do_not_make_a_language_foreign(text, reason):
    assert reason_to_abstain(text, ENGLISH) == reason
