"""A training-time wrapper that leaves a plain linear layer behind."""

import torch
from torch import nn


class Standardised(nn.Module):
    """Feeds a layer centred inputs of unit variance. A backbone's features share a large mean, which slows AdamW."""

    mean: torch.Tensor

    def __init__(self, layer: nn.Linear, samples: torch.Tensor, noise: float, trained: bool) -> None:
        """A `trained` layer goes on computing what it did."""
        super().__init__()
        self.layer, self.noise = layer, noise
        self.register_buffer("mean", samples.mean(dim=0), persistent=False)
        self.deviation = max(float((samples - self.mean).std()), 0.1)
        if trained:
            with torch.no_grad():
                layer.bias.add_(layer.weight @ self.mean)
                layer.weight.mul_(self.deviation)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = (inputs - self.mean) / self.deviation
        return self.layer(inputs + self.noise * torch.randn_like(inputs) if self.training and self.noise else inputs)

    @torch.no_grad()
    def folded(self) -> nn.Linear:
        self.layer.weight.div_(self.deviation)
        self.layer.bias.sub_(self.layer.weight @ self.mean)
        return self.layer
