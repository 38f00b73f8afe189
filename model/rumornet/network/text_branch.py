"""CNN + attention beside BiLSTM + attention, over the source's encoded tokens."""

import torch
from torch import Tensor, nn

_KERNELS = (3, 4, 5)


def attend(scores: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """The mean of [batch, tokens, width] values, weighted by a softmax over the real tokens."""
    weights = scores.masked_fill(~mask, -torch.inf).softmax(1)
    return torch.einsum("bt,btw->bw", weights, values)


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, 32), nn.Tanh(), nn.Linear(32, 1, bias=False))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        return attend(self.score(values).squeeze(2), values, mask)


class TextBranch(nn.Module):
    def __init__(self, token_width: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(token_width, width // len(_KERNELS), kernel, padding=kernel // 2)
            for kernel in _KERNELS
        )
        # Two plain LSTMs, because a bidirectional one needs packing, which is slow on a CPU.
        self.lstms = nn.ModuleList(
            nn.LSTM(token_width, width // 2, batch_first=True) for _ in range(2)
        )
        self.local_pool = AttentionPool(width)
        self.sequence_pool = AttentionPool(width)
        self.join = nn.Linear(2 * width, width)

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The text's feature, and the sequence feature of each token."""
        tokens = tokens * mask.unsqueeze(2)
        longest = tokens.size(1)
        channels = tokens.transpose(1, 2)
        local = torch.cat([conv(channels)[..., :longest] for conv in self.convolutions], 1)
        mirror = (
            mask.sum(1, keepdim=True) - 1 - torch.arange(longest, device=mask.device)
        ) % longest
        forward, _ = self.lstms[0](tokens)
        backward, _ = self.lstms[1](tokens.take_along_dim(mirror.unsqueeze(2), 1))
        sequence = torch.cat([forward, backward.take_along_dim(mirror.unsqueeze(2), 1)], 2)
        pooled = [
            self.local_pool(local.relu().transpose(1, 2), mask),
            self.sequence_pool(sequence, mask),
        ]
        return self.join(torch.cat(pooled, 1)), sequence
