"""Decode many messages of one type at once.

Messages whose strings and sequences have the same lengths hold each number at the same offset.
So rosbags decodes only the first message of each layout, and numpy reads the numbers of the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from ssp_explorer.arrays import Floats

FieldPath = tuple[str | int, ...]  # names of fields and indices of items, from the message down
Result = TypeVar("Result")

_NUMPY_NAMES = {"byte": "int8", "char": "uint8"}  # the other primitives have numpy's names
_CDR_HEADER = 4  # bytes, which give the byte order and do not count towards alignment
_PLACEHOLDER = "structure_needs_at_least_one_member"  # of an empty type; ROS 1 does not write it


class _Field(NamedTuple):
    """A number, or an array of numbers, that is called `name` in the message part `owner`."""

    owner: Any
    name: str
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


class _Layout:
    """Where the numbers of one decoded message lie in its bytes.

    Another message has this layout if it has the same size, and the same bytes at `signature`.
    Those hold the byte order, the lengths of strings and sequences, and the names of frames.
    """

    def __init__(self, store: Typestore, ros1: bool, message: Any, raw: bytes) -> None:
        self.fields: dict[FieldPath, _Field] = {}
        self.signature: list[int] = [] if ros1 else [0, 1]
        self._store, self._ros1 = store, ros1
        self._byte_order: Any = "<" if ros1 or raw[1] else ">"
        self._offset = 0 if ros1 else _CDR_HEADER
        self._add_message(message, ())

    def _add_message(self, message: Any, path: FieldPath) -> None:
        fields: Any = self._store.fielddefs[message.__msgtype__][1]
        for name, (kind, detail) in fields:
            if self._ros1 and name == _PLACEHOLDER:
                continue
            value = getattr(message, name)
            items: Any = [((*path, name), value)]
            if kind == Nodetype.SEQUENCE:
                self.signature += self._advance(4)
            if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
                items = (((*path, name, index), item) for index, item in enumerate(value))
                kind, detail = detail[0]
            if kind == Nodetype.NAME:
                for item_path, item in items:
                    self._add_message(item, item_path)
            elif detail[0] == "string":
                for _, text in items:
                    self._add_string(text, is_frame=name.endswith("frame_id"))
            else:
                dtype = np.dtype(_NUMPY_NAMES.get(detail[0], detail[0]))
                shape = getattr(value, "shape", ())
                offset = self._advance(dtype.itemsize, *shape).start
                dtype = dtype.newbyteorder(self._byte_order)
                self.fields[(*path, name)] = _Field(message, name, offset, dtype, shape)

    def _add_string(self, text: str, is_frame: bool) -> None:
        self.signature += self._advance(4)
        terminator = 0 if self._ros1 else 1
        characters = self._advance(1, len(text.encode()) + terminator)
        if is_frame:
            self.signature += characters

    def _advance(self, size: int, count: int = 1) -> range:
        """Return the offsets of the next `count` primitives. CDR aligns them to their size."""
        if count and not self._ros1:
            self._offset += (_CDR_HEADER - self._offset) % size
        start = self._offset
        self._offset += size * count
        return range(start, self._offset)


@dataclass(frozen=True)
class Group:
    """n messages that share a layout, and the names of their frames."""

    recorded: Floats  # (n,) seconds on the recorder's clock
    example: Any  # one of them, as rosbags decodes it
    _bytes: NDArray[np.uint8]  # (n, size)
    _fields: dict[FieldPath, _Field]

    def __len__(self) -> int:
        return len(self.recorded)

    def numbers(self, path: FieldPath, names: Sequence[str]) -> Floats:
        """Return the (n, len(names)) numbers that have these names in the part at `path`."""
        columns = [self._column(self._fields[(*path, name)]) for name in names]
        return np.array(columns, dtype=float).T

    def has(self, path: FieldPath) -> bool:
        """Return whether there is a number at `path`."""
        return path in self._fields

    def stamps(self, path: FieldPath = ()) -> Floats:
        """Return the seconds in the header of the part at `path`: 0 if it has none."""
        stamp = (*path, "header", "stamp")
        if not self.has((*stamp, "nanosec")):
            return np.zeros(len(self))
        seconds, nanoseconds = self.numbers(stamp, ("sec", "nanosec")).T
        return np.asarray(seconds + 1e-9 * nanoseconds)

    def apply(self, function: Callable[[Any], Result], paths: Sequence[FieldPath]) -> list[Result]:
        """Call a function on each message. It may read only the numbers at or under `paths`.

        Building a message is slow, so the numbers of each are written into `example` in turn.
        """
        writers = []
        for path, field in self._fields.items():
            if any(path[: len(wanted)] == wanted[: len(path)] for wanted in paths):
                column = self._column(field)
                values = column if field.shape else column.tolist()
                writers.append(map(setattr, repeat(field.owner), repeat(field.name), values))
        return [function(self.example) for _ in zip(range(len(self)), *writers)]

    def _column(self, field: _Field) -> NDArray[Any]:
        count, size = self._bytes.shape
        strides = (size, field.dtype.itemsize) if field.shape else (size,)
        return np.ndarray((count, *field.shape), field.dtype, self._bytes, field.offset, strides)


@dataclass(frozen=True)
class Decoder:
    """Decodes one type. A message that does not match it raises a `ValueError`."""

    store: Typestore
    type_name: str
    topic: str
    ros1: bool

    def message(self, raw: bytes) -> Any:
        """Decode one message."""
        deserialize = self.store.deserialize_ros1 if self.ros1 else self.store.deserialize_cdr
        try:
            return deserialize(raw, self.type_name)
        except Exception:
            raise ValueError(
                f"a message on {self.topic} does not match the definition of {self.type_name}: "
                "the bag is damaged, or --msg must name the version that was recorded"
            ) from None

    def groups(self, raws: Sequence[bytes], recorded: Floats) -> Iterator[Group]:
        """Decode n messages, with their (n,) recording times, into groups."""
        sizes = np.fromiter(map(len, raws), dtype=np.int64, count=len(raws))
        for size in np.unique(sizes):
            rows = np.flatnonzero(sizes == size)
            joined = b"".join([raws[row] for row in rows.tolist()])
            data = np.frombuffer(joined, dtype=np.uint8).reshape(len(rows), size)
            while len(rows):
                first = raws[rows[0]]
                example = self.message(first)
                layout = _Layout(self.store, self.ros1, example, first)
                signatures = data.take(layout.signature, axis=1)
                same = (signatures == signatures[0]).all(axis=1)
                members = data if same.all() else data[same]
                yield Group(recorded[rows[same]], example, members, layout.fields)
                rows, data = rows[~same], data[~same]
