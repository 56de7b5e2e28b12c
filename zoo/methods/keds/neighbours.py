"""The nearest rows of a matrix of features, by cosine, without holding all scores or a second copy in fp32."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import normalize

from indexing.progress import progress
from indexing.search import unit_vectors

INT8_FROM = 50_000  # rows
_BLOCK, _GROUP = 8192, 32
_SHORTLIST = 4  # times the rows asked for
_QUERIES = 256


class Neighbours:
    """On a CPU with int8 instructions, a large matrix is scanned in int8 and a shortlist is scored again in fp32."""

    def __init__(self, rows: np.ndarray, device: str = "cpu", exact: bool = False) -> None:
        self.rows, self.device = rows, device
        fast_int8 = device == "cpu" and torch.cpu._is_vnni_supported()
        self._shortlists = fast_int8 and not exact and len(rows) >= INT8_FROM

    def take(self, rows: torch.Tensor) -> torch.Tensor:
        """Unit vectors for an array of row numbers."""
        return unit_vectors(self.rows[rows.cpu().numpy()], self.device)

    @torch.no_grad()
    def nearest(self, features: torch.Tensor, count: int) -> torch.Tensor:
        """[queries, count] row numbers, nearest first."""
        queries, count = normalize(features.float(), dim=-1), min(count, len(self.rows))
        with torch.autocast(queries.device.type, enabled=False):
            if not self._shortlists or count * _SHORTLIST * _GROUP > len(self.rows) // 2:
                return self._scan(queries, count)
            rows = self._shortlist(queries, count * _SHORTLIST)
            return rows.gather(1, (self.take(rows) @ queries[:, :, None])[:, :, 0].topk(count).indices)

    def nearest_to_all(self, features: np.ndarray, count: int) -> np.ndarray:
        found = np.empty((len(features), min(count, len(self.rows))), np.int32)
        with progress("Finding neighbours", len(features)) as advance:
            for start in range(0, len(features), _QUERIES):
                queries = unit_vectors(np.array(features[start : start + _QUERIES]), self.device)
                found[start : start + _QUERIES] = self.nearest(queries, count).cpu().numpy()
                advance(len(queries))
        return found

    def _scan(self, queries: torch.Tensor, count: int) -> torch.Tensor:
        best = [(queries @ block.T).topk(min(count, len(block))) for block in self._units]
        rows = torch.cat([found.indices + number * _BLOCK for number, found in enumerate(best)], dim=1)
        return rows.gather(1, torch.cat([found.values for found in best], dim=1).topk(count).indices)

    def _shortlist(self, queries: torch.Tensor, count: int) -> torch.Tensor:
        codes, steps = self._codes
        scaled = queries * steps
        coded = (scaled * (127 / scaled.abs().amax(dim=1, keepdim=True))).round().to(torch.int8)
        scores = torch.empty(len(codes), len(queries), dtype=torch.int32)
        torch._int_mm(codes, coded.T.contiguous(), out=scores)
        scores[len(self.rows) :] = torch.iinfo(torch.int32).min
        # The best rows lie in the groups with the best maxima, which spares a selection among all rows.
        groups = scores.unflatten(0, (-1, _GROUP)).amax(dim=1).T.topk(count).indices
        rows = (groups[:, :, None] * _GROUP + torch.arange(_GROUP)).flatten(1)
        return rows.gather(1, scores.T.gather(1, rows).topk(count).indices)

    def _blocks(self) -> Iterator[torch.Tensor]:
        for start in range(0, len(self.rows), _BLOCK):
            yield unit_vectors(np.array(self.rows[start : start + _BLOCK]), self.device)

    @cached_property
    def _units(self) -> list[torch.Tensor]:
        return list(self._blocks())

    @cached_property
    def _codes(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Each column is centred, which changes no ranking, and has its own step: CLIP's features have outliers."""
        ranges = torch.stack([torch.stack([block.amin(dim=0), block.amax(dim=0)]) for block in self._blocks()])
        low, high = ranges[:, 0].amin(dim=0), ranges[:, 1].amax(dim=0)
        centre, steps = (low + high) / 2, ((high - low) / 254).clamp(min=1e-12)
        codes = torch.zeros(len(self.rows) + -len(self.rows) % _GROUP, len(steps), dtype=torch.int8)
        for part, block in zip(codes.split(_BLOCK), self._blocks(), strict=True):
            part[: len(block)] = block.sub_(centre).div_(steps).round_()
        return codes, steps
