"""The bi-modality knowledge-guided projection: an image feature and its neighbours become three pseudo-words."""

from typing import cast

import torch
from torch import nn

from zoo.methods.pic2word.model import Mapper


class Attention(nn.Module):
    """One query reads its neighbours, with no residual, norm or feed-forward block."""

    def __init__(self, width: int, heads: int, head_width: int) -> None:
        super().__init__()
        self.shape = heads, head_width
        self.to_q, self.to_k, self.to_v = (nn.Linear(width, heads * head_width) for _ in range(3))
        self.to_out = nn.Sequential(nn.Linear(heads * head_width, width))

    def forward(self, query: torch.Tensor, neighbours: torch.Tensor) -> torch.Tensor:
        """Keys and values are never formed: their weights go to the one query and the one average instead of to
        every neighbour. The keys' bias is the same for all neighbours, so the softmax drops it."""
        heads = self.to_q(query).unflatten(-1, self.shape) / self.shape[1] ** 0.5
        probes = torch.einsum("bhd,hdw->bhw", heads, self.to_k.weight.unflatten(0, self.shape))
        averages = (probes @ neighbours.mT).softmax(dim=-1) @ neighbours
        values = torch.einsum("bhw,hdw->bhd", averages, self.to_v.weight.unflatten(0, self.shape))
        return self.to_out(values.flatten(1) + self.to_v.bias)


class AttentionStack(nn.Module):
    def __init__(self, width: int, layers: int, heads: int, head_width: int) -> None:
        super().__init__()
        self.cross_layers = nn.ModuleList(Attention(width, heads, head_width) for _ in range(layers))

    @property
    def output(self) -> nn.Linear:
        """The layer that writes the pseudo-word."""
        return cast(nn.Linear, self.cross_layers[-1].get_submodule("to_out.0"))

    def forward(self, query: torch.Tensor, neighbours: torch.Tensor) -> torch.Tensor:
        for layer in self.cross_layers:
            query = layer(query, neighbours)
        return query


class Projection(nn.Module):
    """One stream. The defaults are the paper's, which give 10.5 million parameters on ViT-L/14."""

    def __init__(
        self,
        width: int,
        token_width: int,
        middle: int = 512,
        layers: int = 3,
        heads: int = 8,
        head_width: int = 64,
        neighbour_scale: float = 1.0,
    ) -> None:
        super().__init__()
        self.mapper = Mapper(width, middle, token_width)
        self.image_stack = AttentionStack(token_width, layers, heads, head_width)
        self.caption_stack = AttentionStack(token_width, layers, heads, head_width)
        self.neighbour_scale = neighbour_scale  # the mapper reads raw features, and neighbours are unit vectors

    def forward(self, features: torch.Tensor, images: torch.Tensor, captions: torch.Tensor) -> torch.Tensor:
        """[batch, 3, token width], in the order of the authors' code."""
        return self.attend(self.mapper(features), self.map_rows(images), self.map_rows(captions))

    def map_rows(self, rows: torch.Tensor) -> torch.Tensor:
        return self.mapper(rows * self.neighbour_scale)

    def attend(self, word: torch.Tensor, images: torch.Tensor, captions: torch.Tensor) -> torch.Tensor:
        return torch.stack([self.image_stack(word, images), self.caption_stack(word, captions), word], dim=1)
