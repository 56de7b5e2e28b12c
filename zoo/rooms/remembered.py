"""A least-recently-used cache for a function of batches."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence


class Remembered[Key: Hashable, Value]:
    """In memory only, so visitors' words never reach the disk. One visitor's slow batch holds up nobody else."""

    def __init__(self, compute: Callable[[list[Key]], Iterable[Value]], size: int) -> None:
        self._compute, self._size = compute, size
        self._known: OrderedDict[Key, Value] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        with self._lock:
            found = {key: self._known.pop(key) for key in keys if key in self._known}
            self._known.update(found)
        if new := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(new, self._compute(new), strict=True))
            with self._lock:
                self._known.update(found)
                while len(self._known) > self._size:
                    self._known.popitem(last=False)
        return [found[key] for key in keys]
