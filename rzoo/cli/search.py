"""rzoo search"""

from pathlib import Path
from typing import Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.options import CountOption, DeviceOption, GalleryOption, JsonOption, ModelsOption, QueriesOption
from rzoo.cli.output import print_rankings
from zoo.text_limit import check_text_length


def command(
    gallery: GalleryOption = "openmoji",
    model: ModelsOption = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="The reference image.")] = None,
    text: Annotated[str, typer.Option(help="What to change, or what to find.")] = "",
    queries: QueriesOption = None,
    k: CountOption = 10,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep the catalogue rows that match.")
    ] = None,
    as_json: JsonOption = False,
    device: DeviceOption = None,
) -> None:
    """Rank a gallery's images for an image, a text or both."""
    if queries and (image or text):
        raise InputError("give either --queries, or --image and --text")
    asked = _read_queries(queries) if queries else [_checked(image, text, "give --image, --text or both")]

    from indexing.search import parse_filters
    from indexing.sources import open_gallery
    from zoo.registry import DEFAULT_IMAGE_MODEL, find_record
    from zoo.retriever import QUERY_BATCH, Query, Retriever, load_image_model

    conditions = parse_filters(where or ())
    records = {name: find_record(name) for name in model or [DEFAULT_IMAGE_MODEL]}
    opened = open_gallery(gallery)
    retrievers = {name: Retriever(load_image_model(record, device), opened) for name, record in records.items()}
    for start in range(0, len(asked), QUERY_BATCH):
        batch = [Query(*query) for query in asked[start : start + QUERY_BATCH]]
        for answers in zip(*(retriever.search(batch, k, conditions) for retriever in retrievers.values()), strict=True):
            rankings = ([hit.as_json() for hit in hits] for hits in answers)
            print_rankings(dict(zip(retrievers, rankings, strict=True)), as_json)


def _read_queries(path: Path) -> list[tuple[Path | None, str]]:
    """A relative image path is looked for in the working folder, then beside the file."""
    from indexing.tables import read_json_lines, relative_path

    queries = []
    for number, line in read_json_lines(path):
        place, given = f"{path}, line {number}", {key.strip().lower(): value for key, value in line.items()}
        image, text = given.get("image") or "", given.get("text") or ""
        if not isinstance(image, str) or not isinstance(text, str):
            raise InputError(f'{place}: "image" and "text" must be strings')
        candidates = Path(image), relative_path(image), path.parent / relative_path(image)
        file = next((candidate for candidate in candidates if candidate.exists()), Path(image)) if image else None
        try:
            queries.append(_checked(file, text, 'give "image", "text" or both'))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    if not queries:
        raise InputError(f"{path} has no queries")
    return queries


def _checked(image: Path | None, text: str, hint: str) -> tuple[Path | None, str]:
    """Refuse a hopeless query before seconds go into loading a model."""
    if not image and not text.strip():
        raise InputError(hint)
    if image and not image.is_file():
        raise InputError(f"no image file {image}")
    check_text_length(text)
    return image, text
