"""A ROS 1 bag a chunk at a time, where rosbags would hold an index entry for every message."""

from __future__ import annotations

import heapq
import struct
from collections.abc import Collection, Generator, Iterator
from operator import itemgetter
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader

_SIZE, _TIME = struct.Struct("<I").unpack_from, struct.Struct("<II").unpack_from
# Fields of a record's header, each after its length.
_MESSAGE, _CONNECTION, _STAMP = b"\x04\0\0\0op=\x02", b"\x09\0\0\0conn=", b"\x0d\0\0\0time="


class ChunkReader(Reader):
    """rosbags' reader, without its index of messages."""

    def open(self) -> None:
        """Read the connections, and count their messages."""
        super().open()
        counts = [chunk.connection_counts for chunk in self.chunk_infos]
        self.connections = [
            each._replace(msgcount=sum(count.get(each.id, 0) for count in counts))
            for each in self.connections
        ]

    def read_index_data(self, *_: Any) -> None:
        """Leave the index unread."""

    def messages(
        self,
        connections: Collection[Connection] = (),
        start: int | None = None,
        stop: int | None = None,
    ) -> Generator[tuple[Connection, int, bytes], None, None]:
        """Connections, nanoseconds and bytes, in the order of their times."""
        wanted, start = {each.id: each for each in connections}, start or 0
        chunks = [
            self._chunk(info, wanted)
            for info in self.chunk_infos
            if info.end_time > start and not wanted.keys().isdisjoint(info.connection_counts)
        ]
        for record in heapq.merge(*chunks, key=itemgetter(1)):
            if record[0] and record[1] >= start and (stop is None or record[1] < stop):
                yield record

    def _chunk(self, info: Any, wanted: dict[int, Connection]) -> Iterator[Any]:
        yield None, info.start_time, b""  # Merging leaves the chunk unread until its time comes.
        assert self.bio
        chunk = self.chunks[info.pos]
        self.bio.seek(chunk.datapos)
        data, end, records = chunk.decompressor(self.bio.read(chunk.datasize)), 0, []
        while end < len(data):
            body = end + 8 + _SIZE(data, end)[0]
            header, end = data[end + 4 : body - 4], body + _SIZE(data, body - 4)[0]
            if _MESSAGE in header:
                (number,) = _SIZE(header, header.index(_CONNECTION) + len(_CONNECTION))
                if number in wanted:
                    seconds, nanoseconds = _TIME(header, header.index(_STAMP) + len(_STAMP))
                    records.append((wanted[number], seconds * 10**9 + nanoseconds, data[body:end]))
        yield from sorted(records, key=itemgetter(1))
