"""A bounded, thread-safe cache."""

import threading
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class LRUCache(Generic[K, V]):
    """Evicts the least recently used values to stay within a count and a total size.

    The newest value is always kept, even if it alone exceeds `max_size`.
    """

    def __init__(self, max_count: int, max_size: int) -> None:
        self._max_count, self._max_size = max_count, max_size
        self._entries: dict[K, tuple[V, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            value, _ = self._entries[key] = self._entries.pop(key)
            return value

    def put(self, key: K, value: V, size: int) -> None:
        with self._lock:
            self._entries.pop(key, None)
            while self._entries and (
                len(self._entries) >= self._max_count
                or size + sum(entry[1] for entry in self._entries.values()) > self._max_size
            ):
                del self._entries[next(iter(self._entries))]
            self._entries[key] = value, size
