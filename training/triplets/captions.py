"""A caption for each picture of a pool: from a file, a table, the gallery's titles or a captioner."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from indexing.catalogue.columns import USUAL_HEADERS, find_header
from indexing.catalogue.table import open_catalogue
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.progress import notice, some_names
from indexing.sources import Source
from indexing.tables import TABLE_SUFFIXES
from training.triplets.files import read_captions
from training.triplets.generation import Caption, Pool
from training.triplets.options import SMOLVLM, VOCABULARY, TripletOptions
from training.triplets.vision_language import describe
from training.triplets.vocabulary import score_vocabulary
from zoo.retriever import load_image_model

_TEXT_HEADERS = ("caption", "captions", "title", "description", "comment", *USUAL_HEADERS["title"])
_TRAIT_WORDS = 3


def caption_pool(pool: Pool, options: TripletOptions) -> dict[int, Caption]:
    """By row, in order. Pictures that end up without one are named and left out."""
    if options.captions:
        found = _from_file(pool, options.captions, options.columns)
    elif options.columns or (not options.captioner and find_header(pool.whole.columns, _TEXT_HEADERS)):
        found = _from_columns(pool, pool.whole, options.columns)
    elif options.captioner == VOCABULARY:
        found = score_vocabulary(pool.gallery, load_image_model(options.model, options.device))
    else:
        found = describe(pool, options.captioner or SMOLVLM, options.words, options.batch_size, options.device)
    captions = {row: found[row] for row in sorted(found) if found[row].text}
    if len(captions) < 2:
        raise InputError(
            f"{len(captions)} of the {len(pool.gallery):,} distinct pictures have a caption; a pair takes 2"
        )
    if lacking := [item for row, item in enumerate(pool.gallery.ids) if row not in captions]:
        notice(f"Left out {len(lacking):,} pictures without a caption: {some_names(lacking)}")
    return captions


def _from_file(pool: Pool, source: str, columns: Sequence[str]) -> dict[int, Caption]:
    parsed = Source.parse(source)
    if not (path := Path(parsed.place).expanduser()).is_file():
        raise InputError(f"no file of captions {path}")
    if path.suffix.lower() in TABLE_SUFFIXES:
        folder = {"folder": str(pool.root)} if pool.root else {}
        return _from_columns(pool, open_catalogue(path, path.name, folder | dict(parsed.options)), columns)
    if path.suffix.lower() != ".json":
        raise InputError(f"{path} is neither the authors' JSON nor a table: in a spreadsheet, save it as 'CSV UTF-8'")
    if columns:
        raise InputError(f"{path} is not a table, so --column does not apply to it")
    rows = _rows_by_stem(pool) | dict(pool.rows)
    captions = reversed(read_captions(path))  # so that a picture's first caption stands
    return {rows[name]: Caption(" ".join(text.split())) for name, text in captions if name in rows and text.strip()}


def _rows_by_stem(pool: Pool) -> dict[str, int]:
    """The authors name a picture by its file's stem, which is of use where no two pictures share one."""
    stems: dict[str, set[int]] = {}
    for item, row in pool.rows.items():
        stems.setdefault(PurePosixPath(item).stem, set()).add(row)
    return {stem: min(rows) for stem, rows in stems.items() if len(rows) == 1}


def _from_columns(pool: Pool, table: Gallery, columns: Sequence[str]) -> dict[int, Caption]:
    """A table's pictures are matched by content, so it may name them in any way that a catalogue can.

    A short value that is no title is a trait.
    """
    headers = [find_header(table.columns, [column]) for column in columns] or [
        find_header(table.columns, _TEXT_HEADERS)
    ]
    if None in headers:
        wanted = repr(columns[headers.index(None)]) if columns else "of captions or titles (name one with --column)"
        raise InputError(f"{table.name} has no column {wanted}; its columns are: {', '.join(table.columns) or 'none'}")
    whole, captions = pool.whole, dict[int, Caption]()
    rows = {
        content: pool.rows[item] for item, content in zip(whole.ids, whole.digests, strict=True) if item in pool.rows
    }
    for line, content in enumerate(table.digests):
        cells = {header: " ".join(table.columns[header][line].split()) for header in headers if header}
        if content in rows and any(cells.values()):
            captions.setdefault(rows[content], _caption(cells))
    return captions


def _caption(cells: Mapping[str, str]) -> Caption:
    short = {header: cell.lower() for header, cell in cells.items() if 0 < len(cell.split()) <= _TRAIT_WORDS}
    traits = {header: cell for header, cell in short.items() if not find_header([header], _TEXT_HEADERS)}
    return Caption(" ".join(filter(None, cells.values())), traits)
