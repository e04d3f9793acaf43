"""An open bag of any format: its topics and messages. Every fault in it is a `ValueError`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag2
from rosbags.interfaces import Connection

from ssp_explorer.formats.bag.paths import format_of, resolve, storage_files
from ssp_explorer.formats.bag.ros1 import ChunkReader
from ssp_explorer.formats.bag.types import Definitions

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

    def first(self, topic: str, count: int, start: float = 0.0) -> list[tuple[float, Any]]:
        """Up to `count` recording times and messages, from the time `start`."""
        return [row[1:] for row in islice(self.messages([topic], start), count)]

    def messages(
        self, topics: Collection[str], start: float = 0.0, containing: bytes = b""
    ) -> Iterator[tuple[str, float, Any]]:
        """Topics, recording times and messages, in the order recorded.

        Only those whose bytes hold `containing` are decoded and given.
        """
        connections = self._connections(topics)
        decoders = {connection.id: self._decoder(connection) for connection in connections}
        for connection, nanoseconds, raw in self._records(connections, start):
            if containing and containing not in raw:
                continue
            try:
                message = decoders[connection.id](raw)
            except Exception:
                raise ValueError(
                    f"a message on {connection.topic} does not match the definition of "
                    f"{connection.msgtype}: the bag is damaged, or --msg must name the version "
                    "that was recorded"
                ) from None
            yield connection.topic, nanoseconds * 1e-9, message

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
        path = self.path
        if self._format == ".bag":
            return ChunkReader(path)
        # rosbags goes by the suffix, and puts the path into a URI unescaped.
        if set(str(path)) & set("?#%") or (path.is_file() and path.suffix != self._format):
            path = Path(self._stack.enter_context(TemporaryDirectory()), f"bag{self._format}")
            path.symlink_to(self.path.absolute())
        return rosbag2.Reader(path)

    def _connections(self, topics: Collection[str]) -> list[Connection]:
        return [each for each in self._reader.connections if each.topic in topics and each.msgcount]

    def _decoder(self, connection: Connection) -> Callable[[bytes], Any]:
        if connection.msgtype != self.types[connection.topic]:
            raise ValueError(f"{connection.topic} has messages of more than one type")
        store = self._definitions.store(connection)
        decode = store.deserialize_ros1 if self._format == ".bag" else store.deserialize_cdr
        return partial(decode, typename=connection.msgtype)

    def _records(self, connections: list[Connection], start: float) -> Iterator[Any]:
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
