"""From a set of tokens to one unit vector: RoMa's dual attention, or VSE∞'s generalised pooling.

Both take the tokens of many sets, set after set, and the length of each.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class DualAttention(nn.Module):
    """One softmax over tokens weighs whole tokens; another, also over tokens, weighs them channel by channel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token, self.feature = nn.Linear(width, 1), nn.Linear(width, width)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Without padding, which would triple the work. The token softmax's divisor is lost in normalising."""
        owner = torch.repeat_interleave(lengths)
        logits = torch.cat([self.token(tokens) / tokens.shape[1], self.feature(tokens)], 1).float()
        weights = (logits - torch.segment_reduce(logits.detach(), "max", lengths=lengths)[owner]).exp()
        by_token, by_feature = weights[:, :1], weights[:, 1:]
        sums = by_feature.new_zeros(len(lengths), tokens.shape[1])
        weighted = sums.index_add(0, owner, by_token * by_feature * tokens)
        return normalize(weighted / sums.index_add(0, owner, by_feature), dim=-1)


class GeneralisedPooling(nn.Module):
    """A learned weighted sum of each channel's sorted values; a BiGRU gives the weights for any number of tokens."""

    def __init__(self, width: int, hidden: int = 32) -> None:
        super().__init__()
        self.hidden = hidden
        self.gru = nn.GRU(hidden, hidden, batch_first=True, bidirectional=True)
        self.weigh = nn.Linear(hidden, 1, bias=False)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        mask = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
        padded = tokens.new_full((*mask.shape, tokens.shape[1]), -torch.inf).index_put((mask,), tokens)
        ordered = padded.sort(1, descending=True).values.masked_fill(~mask[..., None], 0)
        return normalize((self.rank_weights(mask) * ordered).sum(1), dim=-1)

    def rank_weights(self, mask: Tensor) -> Tensor:
        lengths, which = mask.sum(1).unique(return_inverse=True)
        rates = 10000 ** (-torch.arange(0, self.hidden, 2, device=mask.device) / self.hidden)
        angles = torch.arange(mask.shape[1], device=mask.device)[:, None] * rates
        ranks = torch.stack([angles.sin(), angles.cos()], -1).flatten(1).expand(len(lengths), -1, -1)
        states = self.gru(pack_padded_sequence(ranks, lengths.cpu(), batch_first=True, enforce_sorted=False))[0]
        forward, backward = pad_packed_sequence(states, batch_first=True)[0].chunk(2, -1)
        return (self.weigh((forward + backward) / 2)[which] / 0.1).masked_fill(~mask[..., None], -torch.inf).softmax(1)


POOLINGS = {"dual-attention": DualAttention, "gpo": GeneralisedPooling}
