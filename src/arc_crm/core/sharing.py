"""Making a costly thing once, however many threads ask for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

P = ParamSpec("P")
T = TypeVar("T")


class Turns:
    """A lock for each key. One lasts only while a thread holds it or waits for it."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    @contextmanager
    def at(self, key: Hashable) -> Iterator[None]:
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            yield


def shared(kept: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A decorator that caches a function's results while they are in use, and the last `kept` of them in any case.

    Unlike with `lru_cache`, threads that ask for a result that is being made wait for it.
    """

    def decorate(make: Callable[P, T]) -> Callable[P, T]:
        turns, guard = Turns(), threading.Lock()
        in_use: WeakValueDictionary[Hashable, T] = WeakValueDictionary()
        recent: OrderedDict[Hashable, T] = OrderedDict()

        @wraps(make)
        def cached(*arguments: P.args, **options: P.kwargs) -> T:
            key = (arguments, *options.items())
            with turns.at(key):
                if (made := in_use.get(key)) is None:
                    made = in_use[key] = make(*arguments, **options)
            with guard:
                recent[key] = made
                recent.move_to_end(key)
                if len(recent) > kept:
                    recent.popitem(last=False)
            return made

        return cached

    return decorate
