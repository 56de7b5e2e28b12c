"""Rooms known only by precomputed features, such as the IDeal authors' DGCNN patches."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexing.errors import InputError, first_line
from indexing.rooms.room import Room
from indexing.tables import read_text


@dataclass(frozen=True, slots=True)
class TokenRoom(Room):
    features: Path | None = None  # an array of (rooms, tokens, width)
    row: int = 0

    def tokens(self) -> np.ndarray:
        """Rows of zeros are padding."""
        tokens = np.array(np.load(str(self.features), mmap_mode="r")[self.row], dtype=np.float32)
        if not np.isfinite(tokens).all() or not tokens.any():
            raise InputError(f"{self.features}: the features of {self.id} are empty or not finite")
        return tokens[tokens.any(1)]


def is_token_file(path: Path) -> bool:
    if path.suffix != ".npy" or not path.is_file():
        return False
    try:
        return np.load(path, mmap_mode="r").ndim == 3
    except (ValueError, EOFError) as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error


def read_token_rooms(path: Path, also_in: Path) -> list[TokenRoom]:
    """The rows' ids are the lines of NAME.txt beside NAME.npy, or of ScanRefer's list for the same split."""
    split = "train" if "train" in path.stem else "val"
    names = (f"{path.stem}.txt", f"ScanRefer_filtered_{split}.txt")
    listing = next((f / name for name in names for f in (path.parent, also_in) if (f / name).is_file()), None)
    if listing is None:
        raise InputError(f"{path} needs its scene ids, one a line, in {' or '.join(names)} beside it")
    ids, rows = read_text(listing).split(), len(np.load(path, mmap_mode="r"))
    if len(ids) != rows:
        raise InputError(f"{path} has {rows} rooms but {listing} lists {len(ids)}")
    return [TokenRoom(scene, features=path, row=row) for row, scene in enumerate(ids)]
