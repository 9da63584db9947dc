"""From a path, bytes, a file or an array to blocks of mono samples."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from accentkit.audio.container import (
    Encoding,
    declared_seconds,
    ends_early,
    lasts_over,
    open_stream,
)
from accentkit.audio.samples import BLOCK, Mixer, Samples, in_blocks, resample_blocks
from accentkit.errors import InvalidRequestError, TooLongError, UnsupportedAudioError
from accentkit.settings import Settings

Source = str | os.PathLike[str] | bytes | BinaryIO | NDArray[Any]
_Block = tuple[int, NDArray[np.float32]]  # a sample rate, and samples of shape (time, channels)

MIN_SAMPLE_RATE = 4000
_MAX_AMPLITUDE = 1e12  # far over any integer scale, and its square still fits in a float32
_CODEC_PADDING_S = 0.25


class Recording:
    """Audio being decoded. `duration_s` and `truncated` are final once `blocks` has run out."""

    def __init__(self, settings: Settings, channel: int | None) -> None:
        self.sample_rate = 0
        self.channels = 0
        self.duration_s = 0.0
        self.truncated = False
        self._settings, self._channel = settings, channel
        self.blocks: Iterator[Samples] = iter(())

    def keep_between(self, start_s: float, end_s: float | None) -> None:
        """Narrow `blocks` to an excerpt. Decoding stops at its end."""
        self.blocks = self._excerpt(self.blocks, start_s, end_s)

    def _excerpt(
        self, blocks: Iterable[Samples], start_s: float, end_s: float | None
    ) -> Iterator[Samples]:
        start, position = round(start_s * self.sample_rate), 0
        end = sys.maxsize if end_s is None else round(end_s * self.sample_rate)
        for block in blocks:
            yield block[max(start - position, 0) : end - position]
            position += len(block)
            if position >= end:
                break
        if min(position, end) <= start:
            raise InvalidRequestError(f"There is no audio from {start_s:g} s on. Start earlier.")
        self.duration_s = (min(position, end) - start) / self.sample_rate

    def read(self) -> Samples:
        """All samples at once, which only noise needs, and so under the limit for noise."""
        blocks, count, limit = [], 0, self._settings.max_noise_samples
        for block in self.blocks:
            blocks.append(block)
            count += len(block)
            if count > limit:
                raise TooLongError(
                    f"Noise works on at most {limit:,} samples, which is "
                    f"{limit / self.sample_rate:.0f} s at {self.sample_rate} Hz. "
                    "Send a shorter clip, or raise ACCENTKIT_MAX_NOISE_SAMPLES."
                )
        return np.concatenate(blocks)

    def _start(self, blocks: Iterator[_Block]) -> None:
        first = next(blocks, None)
        if first is None:
            raise UnsupportedAudioError("The audio is empty: it has no samples. Send a recording.")
        self.sample_rate, self.channels = first[0], first[1].shape[1]
        self._check_format(self.sample_rate, self.channels)
        if self._channel is not None and not 0 <= self._channel < self.channels:
            raise InvalidRequestError(
                f"There is no channel {self._channel}: the audio has {self.channels}, "
                "counted from 0."
            )
        self.blocks = self._at_first_rate(chain([first], blocks))

    def _at_first_rate(self, blocks: Iterable[_Block]) -> Iterator[Samples]:
        for (rate, channels), run in groupby(blocks, lambda block: (block[0], block[1].shape[1])):
            self._check_format(rate, channels)
            yield from resample_blocks(self._mono(run, channels), rate, self.sample_rate)

    def _mono(self, blocks: Iterable[_Block], channels: int) -> Iterator[Samples]:
        mix = Mixer(channels)
        for rate, block in blocks:
            if not np.abs(block).max() < _MAX_AMPLITUDE:
                raise UnsupportedAudioError(
                    "The audio has samples that are NaN, infinite or absurdly large. "
                    "Export it again."
                )
            self.duration_s += len(block) / rate
            if self.duration_s > self._settings.max_seconds + _CODEC_PADDING_S:
                raise _too_long(self._settings)
            if self._channel is None:
                yield mix(block)
            else:
                yield np.ascontiguousarray(block[:, min(self._channel, channels - 1)])

    def _check_format(self, rate: int, channels: int) -> None:
        if not MIN_SAMPLE_RATE <= rate <= self._settings.max_sample_rate:
            raise UnsupportedAudioError(
                f"The sample rate is {rate} Hz. "
                f"Resample to between {MIN_SAMPLE_RATE} and {self._settings.max_sample_rate} Hz."
            )
        if channels > self._settings.max_channels:
            raise UnsupportedAudioError(
                f"The audio has {channels} channels. Mix it down to at most "
                f"{self._settings.max_channels}."
            )

    def _decode(self, file: BinaryIO, stream: AudioStream) -> Iterator[_Block]:
        runs = groupby(self._frames(stream), lambda f: (f.rate, f.format.name, f.layout.name))
        for (rate, _, _), run in runs:
            # One converter a run, because it cannot follow a change of format.
            converter = av.AudioResampler(format="flt", frame_size=BLOCK)
            for frame in chain(run, [None]):
                try:
                    converted = converter.resample(frame)
                except (av.FFmpegError, ValueError) as error:
                    raise _undecodable(error) from None
                for block in converted:
                    yield rate, block.to_ndarray().reshape(block.samples, -1).astype(np.float32)
        missing_s = (declared_seconds(stream) or 0) - self.duration_s
        self.truncated |= missing_s > _CODEC_PADDING_S or ends_early(file)

    def _frames(self, stream: AudioStream) -> Iterator[av.AudioFrame]:
        """Decode what can be decoded: a bad packet is skipped, and a broken container ends it."""
        assert isinstance(stream.container, InputContainer)
        damage: Exception | None = None
        decoded = False
        try:
            for packet in stream.container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError as error:
                    damage = error
                    continue
                for frame in frames:
                    decoded, damage, frame.pts = True, None, None
                    yield frame
        except (av.FFmpegError, IndexError) as error:  # PyAV's, when a new stream starts midway
            damage = error
        if damage and not decoded:
            raise _undecodable(damage)
        self.truncated |= damage is not None


@contextmanager
def open_recording(
    source: Source,
    settings: Settings,
    *,
    channel: int | None = None,
    encoding: Encoding | None = None,
    sample_rate: int | None = None,
) -> Iterator[Recording]:
    """Start decoding `source`.

    An array, of shape (samples,) or with channels on its shorter axis, needs `sample_rate`.
    Headerless bytes need `encoding` too. `channel`, from 0, picks one instead of mixing all.
    """
    headerless = isinstance(source, np.ndarray) or encoding is not None
    if headerless != (sample_rate is not None):
        raise InvalidRequestError(
            "An array needs `sample_rate`, and headerless audio needs both `encoding` and "
            "`sample_rate`. A file with a header takes neither."
        )
    recording = Recording(settings, channel)
    with ExitStack() as stack:
        if sample_rate is not None:
            recording._check_format(sample_rate, 1)
        if isinstance(source, np.ndarray):
            recording._start(_array_blocks(source, sample_rate or 0))
        else:
            file = _as_file(source, stack)
            opener = partial(open_stream, file, encoding=encoding, sample_rate=sample_rate)
            stream = stack.enter_context(opener())
            limit_s = settings.max_seconds + _CODEC_PADDING_S
            if not 0 < (declared_seconds(stream) or 0) <= limit_s:
                if lasts_over(stream, limit_s):
                    raise _too_long(settings)
                stream = stack.enter_context(opener())
            recording._start(recording._decode(file, stream))
        yield recording


def _as_file(source: str | os.PathLike[str] | bytes | BinaryIO, stack: ExitStack) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        return source
    try:
        return stack.enter_context(Path(source).open("rb"))
    except (OSError, ValueError) as error:
        raise InvalidRequestError(f"Cannot read the file: {error}. Check its path.") from None


def _array_blocks(array: NDArray[Any], rate: int) -> Iterator[_Block]:
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise InvalidRequestError(
            f"An array of {array.dtype} with shape {array.shape} is not audio. "
            "Pass numbers, of shape (samples,) or (samples, channels)."
        )
    array = np.atleast_2d(array)
    half = 1 if array.dtype.kind == "f" else 2 ** (8 * array.itemsize - 1)
    zero = half if array.dtype.kind == "u" else 0
    for block in in_blocks(array.T if array.shape[0] < array.shape[1] else array):
        if block.size:
            yield rate, (block.astype(np.float32) - np.float32(zero)) / np.float32(half)


def _too_long(settings: Settings) -> TooLongError:
    return TooLongError(
        f"The audio is longer than {settings.max_seconds:g} s. "
        "Split it, or raise ACCENTKIT_MAX_SECONDS."
    )


def _undecodable(error: Exception) -> UnsupportedAudioError:
    reason = getattr(error, "strerror", error)
    return UnsupportedAudioError(
        f"The sound is damaged, or in a form that FFmpeg cannot decode ({reason}). "
        "Export it again as 16-bit WAV or FLAC."
    )
