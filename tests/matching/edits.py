"""The light edits that accounts make when they copy a post."""


def _spliced(text, random, dropped, *added):
    words = text.split()
    at = random.randrange(len(words) or 1)
    return " ".join([*words[:at], *added, *words[at + dropped :]])


EDITS = {
    "mention, link and emoji": lambda text, random: (
        f"@pal{random.randrange(999)} {text} \U0001f631 https://t.co/{random.randrange(999)}"
    ),
    "capitals and marks": lambda text, _: " ".join(
        word if "/" in word else word.upper() for word in f"{text} !!!".split()
    ),
    "an opening and a hashtag": lambda text, random: f"Unreal: {text} #tag{random.randrange(999)}",
    "a word dropped": lambda text, random: _spliced(text, random, 1),
    "a word added": lambda text, random: _spliced(text, random, 0, "totally"),
    "a word changed": lambda text, random: _spliced(text, random, 1, "thing"),
}
