"""Failures that the user can mend. The message names the cause."""


class UserError(Exception):
    """Shown as one line, with no traceback."""


class CorpusError(UserError):
    """A folder is not the corpus that it looks like."""


class ModelError(UserError):
    """A model or its encoder cannot be used."""
