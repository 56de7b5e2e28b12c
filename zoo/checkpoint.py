"""Our checkpoint format: a folder with the record as JSON, the weights as safetensors, and a card."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from indexing.cache import atomic_path, write_json
from indexing.errors import InputError, check_version, first_line
from indexing.tables import read_json
from zoo.card import model_card
from zoo.records import ModelRecord, Paper, Scores

if TYPE_CHECKING:
    from zoo.model import ZooModel

FORMAT = 1
CONFIG, WEIGHTS, CARD = "rzoo.json", "model.safetensors", "README.md"


def read_record(folder: Path) -> ModelRecord:
    stored = read_json(folder / CONFIG)
    check_version(f"The checkpoint {folder}", stored.get("format") if isinstance(stored, dict) else None, FORMAT)
    values = {field.name: stored[field.name] for field in fields(ModelRecord) if field.name in stored}
    try:
        values["papers"] = tuple(Paper(**paper) for paper in values.get("papers", ()))
        for key in ("measured", "reported"):
            values[key] = tuple(Scores(**scores) for scores in values.get(key, ()))
        values.update(weights=str(folder), shelf="user")
        return ModelRecord(**values)
    except TypeError as error:
        raise InputError(f"{folder / CONFIG} is damaged: {error}") from error


def write_record(record: ModelRecord, folder: Path) -> None:
    """Write the record and its card. The record goes last: a folder is a checkpoint once it has one."""
    with atomic_path(folder / CARD) as scratch:
        scratch.write_text(model_card(record), encoding="utf-8")
    stored = {key: value for key, value in asdict(record).items() if key not in ("weights", "shelf")}
    write_json(folder / CONFIG, {"format": FORMAT, **stored}, indent=2)


def save_model(model: "ZooModel", folder: Path, half: bool = False) -> None:
    from safetensors.torch import save

    state = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in model.own_state().items()}
    if half:
        state = {key: tensor.half() if tensor.is_floating_point() else tensor for key, tensor in state.items()}
    if state:
        with atomic_path(folder / WEIGHTS) as scratch:
            scratch.write_bytes(save(state))
    write_record(model.record, folder)


def load_weights(model: "ZooModel", folder: Path) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        state = load_file(folder / WEIGHTS) if model.own_state() else {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot read {folder / WEIGHTS}: {first_line(error)}") from error
    model.load_own_state(state, source=folder)
