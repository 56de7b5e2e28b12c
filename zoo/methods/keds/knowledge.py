"""A knowledge base: row-aligned features of images and of their captions, and its folder on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from indexing.cache import atomic_path, write_json
from indexing.digests import digest
from indexing.errors import InputError, check_version, first_line
from indexing.search import unit_vectors
from indexing.tables import read_json
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.methods.keds.neighbours import Neighbours

FORMAT = 1
FOLDER, MANIFEST, ROWS = "knowledge", "knowledge.json", "rows.parquet"
_MATRICES = ("images", "texts", "other_images")
_ABOUT = ("backbone", "backbone_mark", "other_encoder", "built_in", "credit")


@dataclass(frozen=True, eq=False)
class KnowledgeBase:
    """Rows are found by the backbone's features. With `other_images`, those are what is read of the images found."""

    images: np.ndarray
    texts: np.ndarray
    other_images: np.ndarray | None = None
    captions: Sequence[str] = ()  # none in the authors' database
    digests: Sequence[str] = ()  # of the image files
    backbone: str = ""
    backbone_mark: str = ""
    other_encoder: str = ""
    built_in: Sequence[str] = ()  # galleries that hold its pictures on every machine
    credit: str = ""

    def __len__(self) -> int:
        return len(self.images)

    def select(self, rows: np.ndarray) -> "KnowledgeBase":
        matrices = {name: matrix[rows] for name in _MATRICES if (matrix := getattr(self, name)) is not None}
        listed: dict[str, Any] = {
            name: [cells[row] for row in rows] for name in ("captions", "digests") if (cells := getattr(self, name))
        }
        return replace(self, **matrices, **listed)

    def check_fits(self, backbone: Backbone) -> None:
        other_weights = self.backbone_mark and self.backbone_mark != mark_of(backbone)
        if other_weights or self.images.shape[1] != backbone.width:
            raise InputError(
                f"the knowledge base was made with another backbone: {self.backbone or 'its width differs'}"
            )

    def save(self, folder: Path) -> None:
        """Into a new folder, which appears only when it is whole."""
        import pyarrow.parquet

        with atomic_path(folder) as scratch:
            scratch.mkdir()
            for name in _MATRICES:
                if (matrix := getattr(self, name)) is not None:
                    np.save(scratch / f"{name}.npy", matrix.astype(np.float16, copy=False))
            rows = pyarrow.table({"captions": list(self.captions), "digests": list(self.digests)})
            pyarrow.parquet.write_table(rows, scratch / ROWS)
            about = {name: getattr(self, name) for name in _ABOUT}
            write_json(scratch / MANIFEST, {"format": FORMAT, "rows": len(self), **about}, indent=2)

    @staticmethod
    def load(folder: Path) -> "KnowledgeBase":
        """From its own folder, or from that of a KEDs checkpoint."""
        import pyarrow.parquet

        folder = folder / FOLDER if (folder / FOLDER / MANIFEST).exists() else folder
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no knowledge base: `rzoo knowledge` builds one")
        about = read_json(folder / MANIFEST)
        check_version(f"The knowledge base {folder}", about.get("format") if isinstance(about, dict) else None, FORMAT)
        try:
            names = _MATRICES if about["other_encoder"] else _MATRICES[:2]
            matrices = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
            with pyarrow.parquet.ParquetFile(folder / ROWS) as file:
                listed = file.read().to_pydict()
            if any(len(matrix) != about["rows"] for matrix in matrices.values()):
                raise ValueError("its files differ in length")
            return KnowledgeBase(**matrices, **listed, **{name: about[name] for name in _ABOUT})
        except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
            raise InputError(f"the knowledge base {folder} is damaged: {first_line(error)}") from error


def mark_of(backbone: Backbone) -> str:
    """Tells backbones apart, whatever names they go by and however precisely they run."""
    return digest(backbone.embed(np.arange(256)).detach().half().cpu().numpy().tobytes())


class Lookup:
    """A knowledge base made ready for searches. Images and captions are searched apart, both by the image."""

    def __init__(self, base: KnowledgeBase, compute: Compute) -> None:
        self.base = base
        self.images, self.texts = (
            Neighbours(rows, compute.device, compute.exact) for rows in (base.images, base.texts)
        )

    def find(self, references: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        return self.images.nearest(references, count), self.texts.nearest(references, count)

    def features(self, image_rows: torch.Tensor, caption_rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        captions = self.texts.take(caption_rows)
        if self.base.other_images is None:
            return self.images.take(image_rows), captions
        images = unit_vectors(self.base.other_images[image_rows.cpu().numpy()], self.images.device)
        return pad(images, (0, captions.shape[-1] - images.shape[-1])), captions
