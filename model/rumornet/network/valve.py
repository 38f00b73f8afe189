"""The frequency valve: word statistics flow in where the text feature is unsure."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from rumornet.text.lexicon import WORDS

_HIDDEN = 128
_LATENT = 16
_KL_WEIGHT = 0.01


class FrequencyVae(nn.Module):
    def __init__(self, classes: int, variational: bool) -> None:
        super().__init__()
        self._variational = variational
        size = WORDS * classes
        self.encode = nn.Sequential(
            nn.Linear(size, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 2 * _LATENT)
        )
        self.decode = nn.Sequential(
            nn.Linear(_LATENT, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, size)
        )

    def forward(self, frequencies: Tensor) -> Tensor:
        mean: Tensor = self.encode(frequencies.flatten(1))[:, :_LATENT]
        return mean

    def loss(self, frequencies: Tensor) -> Tensor:
        """The negative evidence lower bound, or a plain autoencoder's error."""
        flat = frequencies.flatten(1)
        mean, log_variance = self.encode(flat).chunk(2, 1)
        if not self._variational:
            plain: Tensor = (self.decode(mean) - flat).square().sum(1).mean()
            return plain
        sample = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        error = (self.decode(sample) - flat).square().sum(1)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        total: Tensor = (error + _KL_WEIGHT * divergence).mean()
        return total


class FrequencyValve(nn.Module):
    def __init__(self, classes: int, width: int, alpha: float, variational: bool) -> None:
        super().__init__()
        self.vae = FrequencyVae(classes, variational)
        self.project = nn.Sequential(nn.Linear(_LATENT, width), nn.LayerNorm(width))
        self.alpha = alpha

    def forward(self, text: Tensor, frequencies: Tensor) -> Tensor:
        # Left to drift, the feature grows until every gate is shut, and no gradient reopens one.
        text = layer_norm(text, text.shape[1:])
        certainty = text.sigmoid()
        gate = certainty * ((certainty - 0.5).abs() < self.alpha)
        merged: Tensor = text.relu() + gate * self.project(self.vae(frequencies))
        return merged
