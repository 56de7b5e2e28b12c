"""A least-recently-used cache for values that are computed in batches."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence


class Remembered[Key: Hashable, Value]:
    """In memory only, so what visitors send never reaches the disk. One visitor's slow batch holds up nobody else."""

    def __init__(self, size: int) -> None:
        self.pinned: dict[Key, Value] = {}  # never forgotten or counted, and preferred to a recent value
        self._size = size
        self._recent: OrderedDict[Key, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, keys: Sequence[Key], compute: Callable[[list[Key]], Iterable[Value]]) -> list[Value]:
        """`compute` is given the keys that are not known, each once."""
        with self._lock:
            found = {key: self._recent.pop(key) for key in keys if key in self._recent}
            self._recent.update(found)
        if new := [key for key in dict.fromkeys(keys) if key not in found and key not in self.pinned]:
            found.update(zip(new, compute(new), strict=True))
            with self._lock:
                self._recent.update(found)
                while len(self._recent) > self._size:
                    self._recent.popitem(last=False)
        return [self.pinned[key] if key in self.pinned else found[key] for key in keys]
