"""What the host chooses about a demo: by options of `rzoo demo`, or by environment variables on a Space."""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from pydantic import PositiveFloat, TypeAdapter, ValidationError

from indexing.errors import InputError
from indexing.sources import BUILT_IN_GALLERIES

Tab = Literal["compose", "rooms", "compare", "zoo"]


@dataclass(frozen=True)
class DemoSettings:
    """Each field is also the variable RZOO_<FIELD>; lists are separated by commas."""

    galleries: tuple[str, ...] = BUILT_IN_GALLERIES
    rooms: tuple[str, ...] = ("rooms",)
    models: tuple[str, ...] = ()  # checkpoints offered beside the zoo's
    benchmarks: tuple[str, ...] = ()  # for the Compare tab, each "DATASET ROOT [split=S] [rankings=FILE]..."
    tabs: tuple[Tab, ...] = get_args(Tab)  # those shown, in this order
    upload_minutes: PositiveFloat = 60  # after which a visitor's file is deleted
    device: str | None = None
    single_column: bool = False  # one model's results, as a shop would show them
    allow_checkpoints: bool = False  # whether the Zoo tab may load any path or Hub name: never on a public page

    @property
    def tab(self) -> Tab:
        """The one that the page opens on."""
        return self.tabs[0]

    @staticmethod
    def from_environment(**options: Any) -> "DemoSettings":
        """Options that were given win over variables."""
        values: dict[str, Any] = {}
        for field in fields(DemoSettings):
            if text := os.environ.get(f"RZOO_{field.name.upper()}", "").strip():
                listed = isinstance(field.default, tuple)
                values[field.name] = [entry.strip() for entry in text.split(",") if entry.strip()] if listed else text
        try:
            return TypeAdapter(DemoSettings).validate_python(values | {k: v for k, v in options.items() if v})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"RZOO_{str(fault['loc'][0]).upper()}: {fault['msg']}") from error
