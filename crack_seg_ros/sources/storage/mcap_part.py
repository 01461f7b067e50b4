"""MCAP files."""

import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import IO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from crack_seg_ros.sources.storage.part import Part, Stored

RECORD_PREFIX_BYTES = 9  # An opcode and a length.


class McapPart(Part):
    def _list_topics(self) -> None:
        summary = None
        with self.path.open("rb") as file, suppress(Exception):
            summary = SeekingReader(file).get_summary()
        self.has_index = bool(summary and summary.chunk_indexes and summary.channels)
        if summary and summary.statistics and summary.channels:
            for number, count in summary.statistics.channel_message_counts.items():
                self._note(summary.channels[number], summary.schemas)
                self.counts[summary.channels[number].topic] += count
        if not self.counts:
            self.counts.update(topic for topic, _, _ in self._in_file_order(self.types))

    def _note(self, channel: Channel, schemas: dict[int, Schema]) -> None:
        if channel.message_encoding == "cdr" and channel.schema_id in schemas:
            self.types[channel.topic] = schemas[channel.schema_id].name

    def _by_index(self, topics: Collection[str]) -> Iterator[Stored]:
        with self.path.open("rb") as file:
            for _, channel, message in SeekingReader(file).iter_messages(topics):
                yield channel.topic, message.log_time, message.data

    def _in_file_order(self, topics: Collection[str]) -> Iterator[Stored]:
        schemas: dict[int, Schema] = {}
        names: dict[int, str] = {}
        with self.path.open("rb") as file:
            for record in self._records(file):
                if isinstance(record, Message):
                    if (topic := names.get(record.channel_id, "")) in topics:
                        yield topic, record.log_time, record.data
                elif isinstance(record, Schema):
                    schemas[record.id] = record
                elif isinstance(record, Channel):
                    names[record.id] = record.topic
                    self._note(record, schemas)

    def _records(self, file: IO[bytes]) -> Iterator[McapRecord]:
        whole_to = 0
        try:
            for record in StreamReader(file, emit_chunks=True).records:
                whole_to = file.tell()
                yield from self._contents(record) if isinstance(record, Chunk) else [record]
        except Exception:
            self.is_damaged = True
            file.seek(whole_to)
            if file.read(RECORD_PREFIX_BYTES).startswith(bytes([Opcode.CHUNK])):
                with suppress(Exception):
                    yield from self._contents(Chunk.read(ReadDataStream(file)))

    def _contents(self, chunk: Chunk) -> Iterator[McapRecord]:
        """Of a damaged chunk, yield the records before the damage."""
        try:
            records = breakup_chunk(chunk)
        except Exception:
            self.is_damaged = True
            unpack = {"zstd": zstandard.open, "lz4": lz4.frame.open}.get(chunk.compression)
            stream = io.BytesIO(chunk.data)
            with suppress(Exception):
                yield from StreamReader(unpack(stream) if unpack else stream, True).records
        else:
            yield from records
