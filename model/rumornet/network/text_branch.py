"""CNN + attention beside BiLSTM + attention, over the source's encoded tokens."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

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
        self.lstm = nn.LSTM(token_width, width // 2, batch_first=True, bidirectional=True)
        self.local_pool = AttentionPool(width)
        self.sequence_pool = AttentionPool(width)
        self.join = nn.Linear(2 * width, width)

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The text's feature, and the sequence feature of each token."""
        tokens = tokens * mask.unsqueeze(2)
        longest = tokens.size(1)
        channels = tokens.transpose(1, 2)
        local = torch.cat([conv(channels)[..., :longest] for conv in self.convolutions], 1)
        packed = pack_padded_sequence(
            tokens, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        sequence, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        pooled = [
            self.local_pool(local.relu().transpose(1, 2), mask),
            self.sequence_pool(sequence, mask),
        ]
        return self.join(torch.cat(pooled, 1)), sequence
