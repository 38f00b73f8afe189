"""Fitting the screen: a ridge regression that imitates BERT's part. It needs no labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import RidgeCV

from rumornet.bundle.weights import Model
from rumornet.inference.sources import Sources, TextEncoder, screen_inputs

_ENOUGH_TEXTS = 3000  # about four for each input
_STRENGTHS = np.logspace(0, 4, 9)


@torch.no_grad()
def with_screen(
    model: Model, texts: Sequence[str], encoder: TextEncoder, device: torch.device
) -> Model:
    """`texts` are normalised. Without a reader, or with too few texts, there is no screen."""
    texts = list(dict.fromkeys(texts))
    if not model.reader or len(texts) < _ENOUGH_TEXTS:
        return model
    model.network.eval()
    wanted = Sources(model, encoder, device).berts_part(texts).cpu().numpy()
    inputs = screen_inputs(encoder.sentences(texts), encoder.claims(texts))[:, :-1].cpu().numpy()
    spread = inputs.std(0) + 1e-6
    ridge = RidgeCV(_STRENGTHS, alpha_per_target=True).fit(np.float64(inputs / spread), wanted)
    weights = np.vstack([(ridge.coef_ / spread).T, ridge.intercept_])
    return replace(model, screen=torch.from_numpy(weights).float())
