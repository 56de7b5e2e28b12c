"""Where a pretrained backbone's files are. Imports nothing heavy."""

from pathlib import Path

from indexing.digests import digest_of, file_digests
from indexing.hub import HubAddress, download
from zoo.records import BACKBONE_FILES


def backbone_folder(name: str) -> Path:
    """A local folder, or the download of a Hub name."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    address = HubAddress.parse(f"hf://{name.removeprefix('hf://')}")
    folder = download(address, BACKBONE_FILES)
    return folder if any(folder.glob("*.safetensors")) else download(address, (*BACKBONE_FILES, "*pytorch_model*.bin"))


def folder_identity(folder: Path) -> str:
    """Changes when a model folder's weights or settings do."""
    files = sorted(file for file in folder.iterdir() if file.suffix in (".json", ".safetensors", ".bin"))
    return digest_of([str(found) for found in file_digests(files, str(folder))])
