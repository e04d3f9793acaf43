"""An open bag of any format: its topics and messages. Every fault in it is a `ValueError`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from ssp_explorer.formats.bag.decoding import Decoder, Group
from ssp_explorer.formats.bag.definitions import Definitions
from ssp_explorer.formats.bag.paths import format_of, resolve, storage_files

BLOCK_BYTES = 8 << 20
SAMPLE_BYTES = 64 << 10  # for a look at the first few messages
_MESSAGE_OVERHEAD = 256  # bytes that a message takes in memory, beyond its own
_REPAIRS = {".bag": "rosbag reindex", ".mcap": "mcap recover", ".db3": "sqlite3 FILE .recover"}


class Bag:
    """`types` and `counts` are by topic, for those that have messages."""

    def __init__(self, path: Path, definitions: Path | None = None) -> None:
        self.path = path = resolve(path)
        files = storage_files(path) if path.is_dir() else [path]
        self._format = format_of(files[0]) if files else ""
        self._stack = ExitStack()
        try:
            self._open(files, definitions)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the files, and delete any that were decompressed."""
        self._stack.close()

    def listing(self) -> str:
        """Every topic with its type and count, a line each."""
        width = max(map(len, self.types))
        rows = (f"\n  {t:{width}}  {self.types[t]}  x{self.counts[t]}" for t in sorted(self.types))
        return f"The bag holds:{''.join(rows)}"

    def find(self, name: str) -> str | None:
        """The topic of this name, with or without its leading slash."""
        return next((t for t in (name, f"/{name}", name.lstrip("/")) if t in self.types), None)

    def fields(self, topic: str) -> dict[str, str]:
        """The fields of a topic's type, as `Definitions.fields`. None if it has no definition."""
        try:
            return self._definitions.fields(self._connections([topic])[0])
        except ValueError:
            return {}

    def first(self, topic: str) -> tuple[float, Any]:
        """Return the first recording time and message of a topic."""
        connection, nanoseconds, raw = next(self._records([topic], 0.0))
        return nanoseconds * 1e-9, self._decoder(connection).message(raw)

    def blocks(
        self,
        topics: Collection[str],
        start: float = 0.0,
        size: int = BLOCK_BYTES,
        containing: bytes = b"",
    ) -> Iterator[dict[str, list[Group]]]:
        """Yield the messages of each of `topics`, for one stretch of the recording after another.

        A block takes about `size` bytes. It has an empty list for a topic without messages.
        With `containing`, only the messages that hold those bytes are decoded and given.
        """
        decoders = {each.id: self._decoder(each) for each in self._connections(topics)}
        records = self._records(topics, start)
        if containing:
            records = (record for record in records if containing in record[2])
        while True:
            times: dict[int, list[int]] = {key: [] for key in decoders}
            raws: dict[int, list[bytes]] = {key: [] for key in decoders}
            room = size
            for connection, nanoseconds, raw in records:
                times[connection.id].append(nanoseconds)
                raws[connection.id].append(raw)
                room -= len(raw) + _MESSAGE_OVERHEAD
                if room <= 0:
                    break
            if room == size:
                return
            block: dict[str, list[Group]] = defaultdict(list)
            for key, decoder in decoders.items():
                block[decoder.topic] += decoder.groups(raws[key], np.array(times[key]) * 1e-9)
            yield block

    def _open(self, files: list[Path], definitions: Path | None) -> None:
        path = self.path
        for log in (file.with_name(f"{file.name}-wal") for file in files):
            if log.is_file() and log.stat().st_size:
                raise ValueError(
                    f"{path} was not closed, and messages remain in {log.name}: stop the "
                    "recording, or run `sqlite3 FILE.db3 'PRAGMA wal_checkpoint(TRUNCATE)'`"
                )
        try:
            self._reader: Any = self._stack.enter_context(self._make_reader())
        except Exception as error:  # Damage surfaces as any error of any decoder.
            raise self._damaged(error) from None
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        for connection in self._reader.connections:
            if connection.msgcount:
                self.types[connection.topic] = connection.msgtype
                self.counts[connection.topic] += connection.msgcount
        if not self.types:
            raise ValueError(f"{path} holds no messages")
        # Distributions after Humble name themselves.
        recent = getattr(self._reader, "ros_distro", None) not in (None, "", "humble")
        self._definitions = Definitions(path, definitions, recent)

    def _make_reader(self) -> Any:
        """Return the reader that `AnyReader` would wrap.

        `AnyReader` itself refuses a whole bag for a faulty definition of a topic that is not used.
        """
        path = self.path
        if self._format == ".bag":
            return rosbag1.Reader(path)
        # rosbags goes by the suffix, and puts the path into a URI unescaped.
        if set(str(path)) & set("?#%") or (path.is_file() and path.suffix != self._format):
            path = Path(self._stack.enter_context(TemporaryDirectory()), f"bag{self._format}")
            path.symlink_to(self.path.absolute())
        return rosbag2.Reader(path)

    def _connections(self, topics: Collection[str]) -> list[Connection]:
        return [each for each in self._reader.connections if each.topic in topics and each.msgcount]

    def _decoder(self, connection: Connection) -> Decoder:
        if connection.msgtype != self.types[connection.topic]:
            raise ValueError(f"{connection.topic} has messages of more than one type")
        store = self._definitions.store(connection)
        return Decoder(store, connection.msgtype, connection.topic, ros1=self._format == ".bag")

    def _records(self, topics: Collection[str], start: float) -> Iterator[Any]:
        """Yield connections, nanoseconds and bytes, in the order recorded."""
        connections = self._connections(topics)
        if not connections:
            return  # rosbags would give every topic.
        expected, count = sum(connection.msgcount for connection in connections), 0
        try:
            for record in self._reader.messages(connections, int(start * 1e9) or None):
                count += 1
                yield record
        except Exception as error:
            raise self._damaged(error) from None
        if count < expected and not start:
            raise self._damaged(f"only {count} of {expected} messages are there")

    def _damaged(self, cause: object) -> ValueError:
        if isinstance(cause, OSError) and cause.strerror:
            return ValueError(f"{self.path} cannot be read: {cause.strerror}")
        repair = _REPAIRS.get(self._format, "ros2 bag reindex")
        detail = " ".join(str(cause).split())[:200].rstrip(".") or "a malformed record"
        return ValueError(
            f"{self.path} is truncated, damaged or not a ROS bag ({detail}). "
            f"If its recording was cut short, `{repair}` may save it"
        )
