"""The models and galleries that a demo offers. Visitors choose among these by name, and can reach nothing else."""

import threading
from collections import defaultdict
from dataclasses import replace
from typing import Any

from indexing.errors import InputError
from rzoo.ui.settings import DemoSettings
from rzoo.ui.spaces import load_for_demo
from zoo.records import Kind, ModelRecord
from zoo.registry import find_record, kind_of, records


class Offer:
    def __init__(self, settings: DemoSettings) -> None:
        self.settings = settings
        self.records: dict[str, ModelRecord] = dict(records())
        self._models: dict[str, Any] = {}
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self.added = [self.add(model) for model in settings.models]

    def add(self, model: str) -> str:
        """Offer a checkpoint, and give the name that it goes by. For the host only: it reads any path."""
        record = find_record(model)
        stem = record.name.replace("\\", "/").rpartition("/")[2]  # visitors do not see the host's folders
        name, copy = stem, 1
        while name in self.records and self.records[name].weights != record.weights:
            copy += 1
            name = f"{stem}-{copy}"
        self.records[name] = replace(record, name=name)
        return name

    def names(self, *kinds: Kind) -> list[str]:
        return [name for name, record in self.records.items() if kind_of(record) in kinds]

    def model(self, name: str) -> Any:
        """An offered model, loaded on first use."""
        if name not in self.records:
            raise InputError(f"this demo has no model {name!r}")
        with self._loading[name]:
            if name not in self._models:
                self._models[name] = load_for_demo(self.records[name], self.settings.device)
        return self._models[name]
