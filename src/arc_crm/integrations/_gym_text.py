"""A Gymnasium space for text of any length, which a vector environment's processes can share too."""

import shutil
import string
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector import utils


class AnyText(Text):
    """A space that holds any text. The stock one holds only listed characters, up to a set length."""

    def __init__(self) -> None:
        super().__init__(200, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class _SharedTexts(Sequence[str]):
    """Each environment's latest observation. It is kept in a file, since shared memory has a fixed size."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._folder = Path(tempfile.mkdtemp(prefix="arc-crm-gym-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._file(index).read_bytes().decode()

    def __setitem__(self, index: int, text: str) -> None:
        self._file(index).write_bytes(text.encode(errors="replace"))

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        """The texts as a tuple. A vector environment hands out a deep copy, which should be as a synchronous one's."""
        return tuple(self)

    def _file(self, index: int) -> Path:
        # The range resolves a negative index, and raises the IndexError that ends an iteration.
        return self._folder / str(range(self._count)[index])


@utils.create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: object = None) -> _SharedTexts:
    return _SharedTexts(n)


@utils.read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: _SharedTexts, n: int = 1) -> _SharedTexts:
    return shared_memory


@utils.write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: _SharedTexts) -> None:
    shared_memory[index] = value
