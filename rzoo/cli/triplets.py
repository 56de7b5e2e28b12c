"""rzoo triplets"""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from indexing.errors import InputError
from indexing.progress import notice
from rzoo.cli.options import SOURCE_HELP, DeviceOption

CaptionsOption = Annotated[
    str | None, typer.Option("--captions", metavar="FILE", help="Existing captions: a table, or the authors' JSON.")
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME", help="A column of the table that describes a picture. Repeat for more."),
]
CAPTIONER_HELP = "A vision-language model's Hub name or folder, or `vocabulary` for fast captions from a word list."


def command(
    source: Annotated[str, typer.Argument(help=f"{SOURCE_HELP} With --dataset, the benchmark's folder.")],
    dataset: Annotated[
        str | None, typer.Option(help="fashioniq or cirr: use the images of its training split.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="[default: the benchmark's folder, or runs/triplets]")
    ] = None,
    tag: Annotated[str, typer.Option(help="Part of the files' names; the paper's recipes look for theirs.")] = "clip",
    captions: CaptionsOption = None,
    columns: ColumnsOption = None,
    captioner: Annotated[
        str | None, typer.Option(help=f"{CAPTIONER_HELP} [default: the gallery's titles, else SmolVLM]")
    ] = None,
    words: Annotated[int, typer.Option(min=1, max=50, help="The length of caption to ask for.")] = 10,
    model: Annotated[str, typer.Option(metavar="M", help="Whose image encoder measures similarity.")] = "sum.siglip2",
    window: Annotated[
        str, typer.Option(help="Ranks (10000:20000) or fractions to draw a target from, or none for any picture.")
    ] = "0.4:0.8",
    edits: Annotated[
        bool, typer.Option("--edits", help="In place of window and templates: look-alikes that differ in one trait.")
    ] = False,
    references: Annotated[
        Literal["all", "annotated"], typer.Option(help="Start from every picture, or the benchmark's references.")
    ] = "all",
    per_reference: Annotated[int, typer.Option(min=1, max=100, help="Targets for each reference.")] = 1,
    keep: Annotated[int | None, typer.Option(min=1, help="Keep this many triplets, at random.")] = None,
    templates: Annotated[
        list[int] | None,
        typer.Option("--template", help="0: B instead of A. 1: Unlike A, I want B. 2: B. Repeats. [default: 0 and 1]"),
    ] = None,
    llm: Annotated[
        str | None, typer.Option(help="Reword with a language model: a Hub name, folder or URL#MODEL.")
    ] = None,
    restyle: Annotated[bool, typer.Option("--restyle", help="Have it follow five examples of people's style.")] = False,
    batch_size: Annotated[int, typer.Option(min=1, help="Pictures captioned at once.")] = 8,
    seed: Annotated[int, typer.Option(min=0)] = 42,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files of an earlier, different run.")] = False,
    device: DeviceOption = None,
) -> None:
    """Generate training triplets from unpaired pictures, and print the path of their file.

    Captions and rewrites are cached as they finish: run the same command again to resume.
    """
    from training.triplets.options import TripletOptions, parse_window

    if not re.fullmatch(r"[\w-]+", tag):
        raise InputError(f"a tag is letters, digits, - and _, not {tag!r}")
    if restyle and not llm:
        raise InputError("--restyle needs --llm, the language model")
    options = TripletOptions(
        captions=captions,
        columns=tuple(columns or ()),
        captioner=captioner,
        words=words,
        model=model,
        window=parse_window(window),
        edits=edits,
        references=references,
        per_reference=per_reference,
        keep=keep,
        templates=tuple(templates or TripletOptions.templates),
        language_model=llm,
        rewrite="restyle" if restyle else "rewrite",
        seed=seed,
        batch_size=batch_size,
        device=device,
    )
    from training.triplets.files import write_generation
    from training.triplets.generate import generate
    from training.triplets.pool import open_pool

    pool = open_pool(source, dataset)
    folder = out or (pool.root if pool.layout and pool.root else Path("runs", "triplets"))
    folder.mkdir(parents=True, exist_ok=True)  # fail before the work, not after
    generation = generate(pool, options)
    path = write_generation(generation, folder, tag, overwrite)
    notice(f"{len(generation.triplets):,} triplets, such as: {generation.triplets[0].wordings[0]}")
    print(path)
