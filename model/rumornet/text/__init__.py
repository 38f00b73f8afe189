"""Texts as words: normalising, language and the lexicon."""
