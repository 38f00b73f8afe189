"""The last step: how much the deep branches count, and how sure the result may sound."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

_DEEP_SHARE_LOGIT = -1.5  # about a fifth, until validation says otherwise


class Opinions(NamedTuple):
    """Each part has a row for each cascade."""

    deep: Tensor
    """Logits from the MLP."""
    direct: Tensor
    """Logits from the direct paths; the MLP's again in a network without them."""
    familiarity: Tensor
    """The share of the source's words and word pairs that training saw."""
    log_posts: Tensor


class Calibration(nn.Module):
    """Fitted after training, mostly on stories that were held out."""

    def __init__(self, format_1: bool = False) -> None:
        super().__init__()
        self._format_1 = format_1
        self.deep = nn.Parameter(torch.zeros(1), requires_grad=False)
        self.sharpness = nn.Parameter(torch.zeros(5, 1 if format_1 else 2), requires_grad=False)

    @property
    def deep_share(self) -> Tensor:
        return (self.deep + _DEEP_SHARE_LOGIT).sigmoid()

    def forward(self, opinions: Opinions) -> Tensor:
        logits = opinions.direct.lerp(opinions.deep, self.deep_share)
        first, second = logits.detach().topk(2).values.split(1, 1)
        lead = (first - second).clamp(max=6) / 2 - 1
        size = (opinions.log_posts - 4).clamp(-3, 3) / 2
        context = [torch.ones_like(size), 4 * opinions.familiarity - 2, size, lead, lead.relu()]
        factors = (torch.cat(context, 1) @ self.sharpness).exp()
        if self._format_1:
            return logits * factors
        # One factor for whether it is a rumor, and one for which kind. A single one would flatten
        # towards an even share of four classes, which is three rumors in four.
        calm, kinds = logits.tensor_split([1], 1)
        rumor = (kinds.logsumexp(1, keepdim=True) - calm) * factors[:, :1]
        shares = (kinds * factors[:, 1:]).log_softmax(1)
        return torch.cat([torch.zeros_like(rumor), rumor + shares], 1)
