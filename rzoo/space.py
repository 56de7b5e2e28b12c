"""The files of a whole Space: this program, its settings, and the local galleries and models that it offers."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from indexing.assets import ASSETS
from indexing.bundle import MANIFEST, vectors_name
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.hub import HubAddress, hub_fault, repository_info
from indexing.index import Encoder
from indexing.progress import notice
from indexing.sources import BUILT_IN_GALLERIES, Source
from zoo.records import DEFAULT_BACKBONE
from zoo.registry import DEFAULT_IMAGE_MODEL, find_record, kind_of, records

GRADIO_VERSION = "6.34.0"
PYTHON_VERSION = "3.12"  # the only one that both ZeroGPU and our dependencies support
# ZeroGPU runs only the releases of PyTorch that it lists. torchvision, which open_clip needs, must match.
PINS = {"gradio": GRADIO_VERSION, "torch": "2.11.0", "torchvision": "0.26.0"}
_ROOT = Path(__file__).parent.parent
_IN_A_CHECKOUT = ASSETS.parent == _ROOT and (_ROOT / "pyproject.toml").exists()
_PACKAGES = ("rzoo", "zoo", "indexing")  # the demo does not train
SPACE_PATTERNS = tuple(f"{folder}/*" for folder in (*_PACKAGES, "assets", "galleries", "models", "rooms"))
_APP = '''"""A Retrieval Zoo Space. Variables in the Space's settings take the place of these."""

import os

from rzoo.ui.spaces import serve

SETTINGS = {settings}

if __name__ == "__main__":
    os.chdir(os.path.dirname(os.path.abspath(__file__)))
    for name, value in SETTINGS.items():
        os.environ.setdefault(name, value)
    serve()
'''


def space_header(title: str = "Retrieval Zoo") -> str:
    """The YAML that opens a Space's README."""
    plain = title if re.fullmatch(r"[A-Z][a-z]+( [A-Z][a-z]+)+", title) else json.dumps(title)
    lines = [f"title: {plain}", "emoji: 🦓", "sdk: gradio", f"sdk_version: {GRADIO_VERSION}"]
    lines += [f'python_version: "{PYTHON_VERSION}"', "app_file: app.py", "preload_from_hub:", f"  - {DEFAULT_BACKBONE}"]
    return "\n".join(["---", *lines, "---", ""])


def space_requirements() -> str:
    """requirements.txt, since a Space ignores pyproject.toml. The platform installs `spaces` itself."""
    if _IN_A_CHECKOUT:
        listed = tomllib.loads((_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    else:
        listed = [line for line in metadata.requires("retrieval-zoo") or () if "extra ==" not in line]
    unpinned = [line for line in listed if re.split(r"[^\w.-]", line)[0].lower() not in PINS]
    lines = sorted([*unpinned, *(f"{name}=={version}" for name, version in PINS.items())], key=str.lower)
    return "\n".join(["# For Spaces. Written from pyproject.toml by scripts/write_requirements.py.", *lines, ""])


def space_files(
    title: str,
    galleries: Sequence[str],
    models: Sequence[str],
    rooms: Sequence[str],
    single_column: bool,
    opened: Callable[[str], Gallery],
    scratch: Path,
    device: str | None,
) -> dict[str, Path]:
    """What is built in or already published is named, at its present commit; the rest is bundled into the Space."""
    from zoo.hub_bundles import gallery_encoders, gallery_files, model_files

    files = _program()
    offered = [find_record(model) for model in dict.fromkeys([DEFAULT_IMAGE_MODEL, *models])]
    encoders = gallery_encoders((record for record in offered if kind_of(record) == "images"), device)

    def include(folder: str, name: str, make: Callable[[Path], dict[str, Path]]) -> str:
        place = f"{folder}/{re.sub(r'[^A-Za-z0-9.-]+', '_', name).strip('.') or folder}"
        place += f"-{len(files)}" if any(known.startswith(f"{place}/") for known in files) else ""
        files.update({f"{place}/{known}": path for known, path in make(scratch / place).items()})
        return place

    def model_setting(model: str) -> str:
        if model in records() or model.startswith("hf://"):
            return model if model in records() else str(_pinned(HubAddress.parse(model))[0])
        record = find_record(model)
        return include("models", Path(record.name).name, lambda folder: model_files(record, folder))

    def gallery_setting(source: str) -> str:
        parsed = Source.parse(source)
        place = str(parsed.place) if parsed.place in BUILT_IN_GALLERIES else _published(parsed.address, encoders)
        if place is None:
            place = include("galleries", parsed.name, lambda to: gallery_files(opened(source), encoders, to))
        return place if Source.parse(place).name == parsed.name else f"{place}?name={quote(parsed.name)}"

    def rooms_setting(source: str) -> str:
        from indexing.rooms.gallery import BUILT_IN, open_rooms

        if source == BUILT_IN:
            return source
        if not (path := Path(source).expanduser()).is_file():
            raise InputError(f"{source} is not a file: a Space takes rooms as JSON Lines or as single scans")
        open_rooms(path)
        name = path.name.replace(",", "_")
        return f"{include('rooms', path.stem, lambda _: {name: path})}/{name}"

    settings = {
        "RZOO_ROOMS": ",".join(map(rooms_setting, rooms)),
        "RZOO_MODELS": ",".join(map(model_setting, models)),
        "RZOO_GALLERIES": ",".join(map(gallery_setting, galleries)),
        "RZOO_SINGLE_COLUMN": "true" if single_column else "",
    }
    texts = {
        "README.md": f"{space_header(title)}\nA Retrieval Zoo demo, published with `rzoo push space`.\n",
        "requirements.txt": space_requirements(),
        "app.py": _APP.format(settings=json.dumps({key: value for key, value in settings.items() if value}, indent=4)),
    }
    scratch.mkdir(exist_ok=True)
    for name, text in texts.items():
        (scratch / name).write_text(text, encoding="utf-8")
    return {name: scratch / name for name in texts} | files


def _program() -> dict[str, Path]:
    def below(folder: Path) -> Iterable[tuple[str, Path]]:
        for path in sorted(folder.rglob("*")):
            parts = path.relative_to(folder).parts
            if path.is_file() and not any(part in ("__pycache__", "_assets") or part[0] == "." for part in parts):
                yield "/".join(parts), path

    folders = {package: _ROOT / package for package in _PACKAGES} | {"assets": ASSETS}
    files = {f"{name}/{item}": path for name, folder in folders.items() for item, path in below(folder)}
    return files | {"LICENSE": _licence()}


def _licence() -> Path:
    if _IN_A_CHECKOUT:
        return _ROOT / "LICENSE"
    return next(Path(str(file.locate())) for file in metadata.files("retrieval-zoo") or () if file.name == "LICENSE")


def _published(address: HubAddress | None, encoders: Mapping[str, Encoder]) -> str | None:
    """The pinned address of a gallery that needs no encoding."""
    if address is None or address.path:
        return None
    pinned, names = _pinned(address)
    lacking = [model for model, encoder in encoders.items() if vectors_name(encoder.fingerprint) not in names]
    if MANIFEST in names and lacking:
        notice(f"{address} has no vectors for {lacking[0]}, so the Space gets a copy of it that has")
    return str(pinned) if MANIFEST in names and not lacking else None


def _pinned(address: HubAddress) -> tuple[HubAddress, list[str]]:
    """The address at the commit that it means now, and the repository's files."""
    try:
        known = repository_info(address)
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        raise InputError(f"cannot find {address} on the Hub: {hub_fault(error)}") from error
    if known.private:
        notice(f"{address} is private: to read it, the Space needs the secret HF_TOKEN")
    return replace(address, revision=known.sha), [sibling.rfilename for sibling in known.siblings or ()]
