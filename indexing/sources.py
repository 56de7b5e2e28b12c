"""From what the user typed to a gallery. Each kind's reader is imported only when it is needed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from indexing.bundle import MANIFEST
from indexing.errors import InputError
from indexing.folders import open_folder
from indexing.gallery import Gallery
from indexing.hub import HubAddress, download_named
from indexing.progress import notice
from indexing.tables import TABLE_SUFFIXES

DEFAULT_GALLERY = "openmoji"
BUILT_IN_GALLERIES = (DEFAULT_GALLERY, "clothes")
_OPTIONS = ("image", "title", "link", "group", "folder", "name")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Source:
    """PLACE[?image=COLUMN&title=COLUMN...]. Options ride in the text, so they work wherever a source is accepted."""

    place: str | Path  # a Path is never a built-in name or an address
    options: Mapping[str, str]

    @staticmethod
    def parse(source: str | Path) -> "Source":
        match = re.fullmatch(r"(.+)\?(\w+=.*)", str(source))
        if not match or Path(source).expanduser().exists():
            return Source(source, {})
        pairs = [pair.partition("=") for pair in match[2].split("&") if pair]
        for key, _, _ in pairs:
            if key not in _OPTIONS:
                raise InputError(f"{key!r} is no option of a gallery; they are: {', '.join(_OPTIONS)}")
        return Source(match[1], {key: unquote(value).strip() for key, _, value in pairs})

    @property
    def address(self) -> HubAddress | None:
        return HubAddress.parse(self.place) if isinstance(self.place, str) and self.place.startswith("hf://") else None

    @property
    def name(self) -> str:
        if given := self.options.get("name"):
            return given
        if self.place in BUILT_IN_GALLERIES:
            return str(self.place)
        if str(self.place).startswith("hf://"):
            return re.split("[/@]", str(self.place).removeprefix("hf://").removeprefix("datasets/"))[:2][-1]
        path = Path(self.place).expanduser()
        return path.stem if path.suffix.lower() in TABLE_SUFFIXES else path.resolve().name


def gallery_name(source: str | Path) -> str:
    """The name that `open_gallery` will give, without opening anything."""
    return Source.parse(source).name


def open_gallery(source: str | Path = DEFAULT_GALLERY) -> Gallery:
    """A built-in gallery, a folder of images, a catalogue table, a published bundle or a data set of the Hub."""
    parsed = Source.parse(source)
    name, mapping = parsed.name, {key: value for key, value in parsed.options.items() if key != "name"}
    if parsed.place in BUILT_IN_GALLERIES:
        gallery = _built_in(str(parsed.place), mapping)
    elif parsed.address:
        gallery = _on_the_hub(parsed.address, name, mapping)
    else:
        gallery = _on_disk(Path(parsed.place).expanduser(), name, mapping)
    return gallery if gallery.name == name else replace(gallery, name=name)


def _built_in(name: str, mapping: Mapping[str, str]) -> Gallery:
    _refuse_mapping(name, mapping)
    if Path(name).is_dir():
        notice(f"Using the built-in gallery {name}; for the folder of that name, write ./{name}")
    if name == DEFAULT_GALLERY:
        from indexing.openmoji import open_openmoji

        return open_openmoji()
    from indexing.clothes import open_clothes

    return open_clothes()


def _on_disk(path: Path, name: str, mapping: Mapping[str, str], stranger: bool = False) -> Gallery:
    suffix = path.suffix.lower()
    if path.is_dir():
        _refuse_mapping(name, mapping)
        if not (path / MANIFEST).exists():
            return open_folder(path)
        from indexing.bundle.read import open_bundle

        return open_bundle(path, name)
    if not path.is_file():
        raise InputError(
            f"no gallery {str(path)!r}: give a folder, a CSV or Parquet table, hf://datasets/OWNER/NAME, "
            f"or one of {', '.join(BUILT_IN_GALLERIES)}"
        )
    if suffix not in TABLE_SUFFIXES:
        advice = "save it as 'CSV UTF-8'" if suffix in _SPREADSHEETS else "give a folder, or a CSV or Parquet table"
        raise InputError(f"{path} is not a gallery: {advice}")
    if suffix == ".parquet":
        from indexing.catalogue.embedded import embedded_column, open_embedded

        if embedded_column(path, mapping):
            return open_embedded([path], path.parent, name, mapping)
    from indexing.catalogue.table import open_catalogue

    return open_catalogue(path, name, mapping, stranger)


def _on_the_hub(address: HubAddress, name: str, mapping: Mapping[str, str]) -> Gallery:
    from indexing.catalogue.hub_dataset import open_dataset_folder

    if address.kind != "dataset":
        raise InputError(f"a gallery on the Hub is a data set: write hf://datasets/{address.repository}")
    path = download_named(address, _patterns(address)) / (address.path or "")
    if not path.exists():
        raise InputError(f"{address.repository} on the Hub has no {address.path}")
    if path.is_file() or (path / MANIFEST).exists():
        return _on_disk(path, name, mapping, stranger=True)
    return open_dataset_folder(path, name, mapping)


def _patterns(address: HubAddress) -> list[str] | None:
    """What to download: the named part of a data set, and with a CSV the pictures that lie beside it."""
    path = PurePosixPath(address.path or "")
    return [str(path.parent / "*")] if path.suffix.lower() in (".csv", ".tsv") else address.patterns


def _refuse_mapping(name: str, mapping: Mapping[str, str]) -> None:
    if mapping:
        raise InputError(f"{name} is not a table, so ?{next(iter(mapping))}= does not apply to it")
