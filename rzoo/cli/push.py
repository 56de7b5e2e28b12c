"""rzoo push"""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from indexing.errors import InputError
from rzoo.cli.options import DeviceOption

if TYPE_CHECKING:
    from indexing.gallery import Gallery

_REPOSITORY_KINDS = {"model": "model", "gallery": "dataset", "space": "space"}
_FILES_NAMED_IN_A_FOLDER = 12


def command(
    kind: Annotated[Literal["model", "gallery", "space"], typer.Argument(metavar="model|gallery|space")],
    to: Annotated[str, typer.Option(metavar="PLACE", help="hf://OWNER/NAME, or a new folder.")],
    what: Annotated[str | None, typer.Argument(metavar="[M|SOURCE]", help="The model or the gallery.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Ship this model's vectors; a Space also offers it. Repeats.")
    ] = None,
    gallery: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help="A Space's gallery. Repeats.")] = None,
    rooms: Annotated[list[str] | None, typer.Option(metavar="FILE", help="A Space's rooms. Repeats.")] = None,
    single_column: Annotated[bool, typer.Option("--single-column", help="A Space shows one model's results.")] = False,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Beside title and link, publish only these. Repeats.")
    ] = None,
    credit: Annotated[str | None, typer.Option(metavar="MARKDOWN", help="Shown under a gallery's results.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Repositories are private unless you say so.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be uploaded, and stop.")] = False,
    device: DeviceOption = None,
) -> None:
    """Publish a model, a gallery or a whole Space on the Hub, or write it to a folder.

    Prints the address to load it from, pinned to the new commit.
    """
    if kind == "space" and what:
        raise InputError("name a Space's galleries and models with --gallery and --model")
    if kind != "space" and not what:
        raise InputError(f"name the {kind}: rzoo push {kind} {'M' if kind == 'model' else 'SOURCE'} --to PLACE")
    misplaced: dict[str, object] = {}
    misplaced |= {"--gallery": gallery, "--rooms": rooms, "--single-column": single_column} if kind != "space" else {}
    misplaced |= {"--model": model, "--column": column, "--credit": credit} if kind == "model" else {}
    if given := [option for option, value in misplaced.items() if value]:
        raise InputError(f"{given[0]} does not apply to a {kind}")

    from indexing.cache import cache_dir
    from zoo.hub_upload import destination

    target = destination(to, _REPOSITORY_KINDS[kind], public)

    from rzoo.space import SPACE_PATTERNS, space_files
    from zoo import hub_bundles
    from zoo.registry import DEFAULT_IMAGE_MODEL, find_record

    def opened(source: str) -> "Gallery":
        from indexing.sources import open_gallery

        whole = open_gallery(source)
        chosen = hub_bundles.with_columns(whole, column) if column else whole
        return replace(chosen, credit=credit) if credit else chosen

    with tempfile.TemporaryDirectory(dir=cache_dir("scratch")) as folder:
        scratch = Path(folder)
        ours: Sequence[str]
        if kind == "model":
            files, ours = hub_bundles.model_files(find_record(str(what)), scratch), hub_bundles.MODEL_PATTERNS
        elif kind == "gallery":
            records = [find_record(name) for name in dict.fromkeys(model or [DEFAULT_IMAGE_MODEL])]
            files = hub_bundles.gallery_files(opened(str(what)), hub_bundles.gallery_encoders(records, device), scratch)
            ours = hub_bundles.GALLERY_PATTERNS
        else:
            offered = gallery or (), model or (), rooms or ()
            files, ours = space_files(Path(to).name, *offered, single_column, opened, scratch, device), SPACE_PATTERNS
        stale = target.stale(files, ours)
        print(_plan(files, stale, f"{'Would send' if dry_run else 'Sending'} to {target}"), file=sys.stderr, flush=True)
        if not dry_run:
            print(target.put(files, stale))


def _plan(files: Mapping[str, Path], stale: Sequence[str], heading: str) -> str:
    """A line for each file; a folder of many, such as the program's own, takes one line."""
    from rich.filesize import decimal

    sizes = {name: path.stat().st_size for name, path in files.items()}
    folders: dict[str, list[str]] = {}
    for name in sizes:
        parts = name.split("/")
        folders.setdefault("/".join(parts[: 2 if parts[0] in ("galleries", "models") else 1]), []).append(name)
    lines = [f"{heading}: {len(files)} files, {decimal(sum(sizes.values()))}"]
    for folder, names in folders.items():
        if len(names) > _FILES_NAMED_IN_A_FOLDER:
            lines.append(f"{decimal(sum(sizes[name] for name in names)):>12}  {folder}/ ({len(names)} files)")
        else:
            lines += [f"{decimal(sizes[name]):>12}  {name}" for name in names]
    return "\n".join([*lines, *(f"{'remove':>12}  {name}" for name in stale)])
