"""The files that publish a model or a gallery. Each function writes what it has to make into `scratch`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from indexing import bundle
from indexing.bundle.write import bundle_files
from indexing.catalogue.columns import find_header
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import Encoder
from indexing.progress import notice
from indexing.tables import read_json
from zoo.card import gallery_card
from zoo.checkpoint import CARD, CONFIG, save_model, write_record
from zoo.composed import ComposedModel
from zoo.facts import CHECKPOINT_PATTERNS
from zoo.methods.keds.knowledge import FOLDER as KNOWLEDGE
from zoo.methods.keds.model import Keds
from zoo.model import load_model
from zoo.records import ModelRecord
from zoo.registry import locate_weights

# What a push owns in a repository, and so removes when the new version lacks it.
MODEL_PATTERNS = CHECKPOINT_PATTERNS
GALLERY_PATTERNS = (f"{bundle.VECTORS}/*.npy", f"{bundle.THUMBNAILS}/*.zip")


def model_files(record: ModelRecord, scratch: Path) -> dict[str, Path]:
    """Weights, record and card, but none of a run's logs or state. An authors' file is converted to our format."""
    if isinstance(record.backbone, str) and Path(record.backbone).expanduser().is_dir():
        notice(f"The backbone of {record.name} is the local folder {record.backbone}, which is not published with it")
    folder = locate_weights(record.weights) if record.weights else scratch
    if record.weights and not (folder / CONFIG).exists():
        converted = load_model(record, "cpu", exact=True)
        save_model(converted, folder := scratch)
        if isinstance(converted, Keds):
            converted.lookup.base.save(scratch / KNOWLEDGE)
        record = converted.record
    elif record.weights:
        load_model(record, "cpu")  # a checkpoint that cannot be loaded is not worth publishing
    baseline = record.baseline and (Path(record.baseline).name if Path(record.baseline).exists() else record.baseline)
    write_record(replace(record, name=Path(record.name).name, baseline=baseline), scratch)
    weights = (path for pattern in MODEL_PATTERNS for path in sorted(folder.glob(pattern)) if path.is_file())
    files = {path.relative_to(folder).as_posix(): path for path in weights}
    return {CARD: scratch / CARD, CONFIG: scratch / CONFIG} | files


def gallery_encoders(models: Iterable[ModelRecord], device: str | None) -> dict[str, Encoder]:
    """By their models' names."""
    encoders: dict[str, Encoder] = {}
    for record in models:
        if not isinstance(model := load_model(record, device), ComposedModel):
            raise InputError(f"{record.name} ranks rooms, so it has no vectors for a gallery of pictures")
        encoders[Path(record.name).name] = model.gallery_encoder
    return encoders


def gallery_files(gallery: Gallery, encoders: Mapping[str, Encoder], scratch: Path) -> dict[str, Path]:
    """The bundle with a card. It holds vectors for each encoder."""
    files = bundle_files(gallery, encoders, scratch)
    count = read_json(files[bundle.MANIFEST])["items"]
    card = gallery_card(gallery.name, count, gallery.columns, encoders, gallery.credit)
    (scratch / CARD).write_text(card, encoding="utf-8")
    notice(f"{gallery.name}: {count:,} thumbnails and ids; columns: {', '.join(gallery.columns) or 'none'}")
    return {CARD: scratch / CARD} | files


def with_columns(gallery: Gallery, wanted: Sequence[str]) -> Gallery:
    """Only these columns, and those that make a result card."""
    headers = {name: find_header(gallery.columns, [name]) for name in wanted}
    for name, header in headers.items():
        if header is None:
            raise InputError(f"{gallery.name} has no column {name!r}; its columns: {', '.join(gallery.columns)}")
    kept = {"title", "link", "group", *headers.values()}
    return replace(gallery, columns={name: cells for name, cells in gallery.columns.items() if name in kept})
