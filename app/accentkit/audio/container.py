"""Opening an audio file with FFmpeg, safely, and reading what its header promises."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Literal

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from accentkit.errors import UnsupportedAudioError

Encoding = Literal["mulaw", "alaw", "s16le", "s16be"]

# Plain containers only: FFmpeg's playlist and concat demuxers would open other files and URLs.
_DEMUXERS = "wav,w64,aiff,caf,au,nistsphere,flac,mp3,aac,mov,ogg,matroska,asf,amr,avi"
_STREAMED_RIFF_SIZE = 0x7FF00000  # writers that cannot seek back leave a size at least this large
_LARGEST_OGG_PAGE = 65_307


@contextmanager
def open_stream(
    file: BinaryIO, *, encoding: Encoding | None, sample_rate: int | None
) -> Iterator[AudioStream]:
    """Yield the file's first sound track. The bytes alone decide the format."""
    file.seek(0)
    if not file.read(1):
        raise UnsupportedAudioError("The file is empty. Send a recording.")
    file.seek(0)
    options = {"format_whitelist": encoding or _DEMUXERS, "protocol_whitelist": "none"}
    if encoding:
        options["sample_rate"] = str(sample_rate)
    try:
        container = av.open(
            _Nameless(file), "r", encoding, options=options, metadata_errors="ignore"
        )
    except (av.FFmpegError, OSError) as error:
        raise UnsupportedAudioError(
            f"The file is damaged or not audio ({error.strerror}). Send WAV, AIFF, CAF, AU, "
            "SPHERE, FLAC, MP3, AAC, MP4, Ogg, WebM, Matroska, ASF or AMR, not a playlist that "
            "names other files. Headerless audio needs `encoding` and `sample_rate`."
        ) from None
    with container:
        if not container.streams.audio:
            raise UnsupportedAudioError("The file has no sound track. Send one that has.")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise UnsupportedAudioError("The sound's codec is unknown. Convert it to WAV or FLAC.")
        stream.codec_context.thread_count = 1
        yield stream


class _Nameless:
    """A file without its name, from which FFmpeg would guess the format."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # a damaged header can point anywhere
            return -1


def declared_seconds(stream: AudioStream) -> float | None:
    """The length in the header, or None where FFmpeg could only guess it from the bit rate."""
    container = stream.container
    has_mp3_index = bool(stream.start_time)
    if container.format.name in ("aac", "amr") or (
        container.format.name == "mp3" and not has_mp3_index
    ):
        return None
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    assert isinstance(container, InputContainer)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base - float(
            (stream.start_time or 0) * (stream.time_base or 0)
        )
    return None


def lasts_over(stream: AudioStream, seconds: float) -> bool:
    """Add up the packets' lengths without decoding them, which uses the stream up."""
    assert isinstance(stream.container, InputContainer)
    ticks, limit = 0, seconds / float(stream.time_base or 1)
    with suppress(av.FFmpegError):  # decoding will meet the same damage, and report it
        for packet in stream.container.demux(stream):
            ticks += packet.duration or 0
            if ticks > limit:
                return True
    return False


def ends_early(file: BinaryIO) -> bool:
    """Whether a WAV, CAF or Ogg file was cut short, which FFmpeg does not notice."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(8192)
    if head.startswith(b"RIFF"):
        return size < int.from_bytes(head[4:8], "little") < _STREAMED_RIFF_SIZE
    if head.startswith(b"RF64"):
        return size < int.from_bytes(head[20:28], "little", signed=True)
    if head.startswith(b"caff"):
        return size < int.from_bytes(head.partition(b"data")[2][:8], signed=True)
    if head.startswith(b"OggS"):
        file.seek(max(0, size - _LARGEST_OGG_PAGE))
        page = file.read().rpartition(b"OggS\0")[2]
        if len(page) < 22:
            return True
        is_last, segments = page[0] & 4, page[21]
        return not is_last or len(page) < 22 + segments + sum(page[22 : 22 + segments])
    return False
