"""The prompt and question files. A folder of the user's replaces those that it has a file for."""

from importlib.resources import files
from pathlib import Path
from string import Template

from indexing.errors import InputError
from indexing.tables import read_text


class Prompts:
    def __init__(self, folder: Path | None = None) -> None:
        ours = files("zoo.methods.ideal").joinpath("prompt_files").iterdir()
        self.templates = {file.name: Template(file.read_text(encoding="utf-8").strip()) for file in ours}
        if folder is None:
            return
        replacements = sorted(folder.glob("*.txt"))
        known = ", ".join(sorted(self.templates))
        if not replacements:
            raise InputError(f"{folder} has none of the prompt files: {known}")
        for path in replacements:
            if path.name not in self.templates:
                raise InputError(f"{path} is not one of the prompt files: {known}")
            template, offered = Template(read_text(path).strip()), self.templates[path.name].get_identifiers()
            if not template.template:
                raise InputError(f"{path} is empty")
            if unknown := set(template.get_identifiers()) - set(offered):
                raise InputError(
                    f"{path} uses ${min(unknown)}; it may use {', '.join(f'${n}' for n in offered) or 'none'}"
                )
            self.templates[path.name] = template

    def fill(self, name: str, **values: str) -> str:
        return self.templates[f"{name}.txt"].safe_substitute(values)
