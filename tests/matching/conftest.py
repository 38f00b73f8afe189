from functools import cache

import numpy as np
import pytest
import torch

from rumornet.encoders.encoder import SentenceEncoder
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
from rumornet.text.plain import plain


@pytest.fixture(scope="session")
def encode():
    """The real encoder. In float32 it loads soonest."""
    encoder = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, torch.device("cpu"), "float32")
    one = cache(lambda text: encoder([plain(text)])[0].numpy())
    return lambda texts: np.array([one(text) for text in texts])
