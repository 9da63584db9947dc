"""From mono samples to the bytes of a file."""

import io
import wave

import av

from accentkit.audio.samples import Samples, in_blocks, to_pcm16


def encode_wav(samples: Samples, sample_rate: int) -> bytes:
    """16-bit WAV with a plain 44-byte header, so that equal samples give equal bytes."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        file.writeframes(to_pcm16(samples).tobytes())
    return buffer.getvalue()


def encode(
    samples: Samples, sample_rate: int, *, container: str, codec: str, bit_rate: int | None = None
) -> bytes:
    """Encode with one of FFmpeg's codecs, which must support `sample_rate`."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        stream = file.add_stream(codec, rate=sample_rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        if bit_rate:
            stream.bit_rate = bit_rate
        if codec == "libmp3lame":
            stream.options = {"compression_level": "7"}  # LAME's fast setting
        written = 0
        for block in in_blocks(samples):
            frame = av.AudioFrame.from_ndarray(block[None].copy(), format="flt", layout="mono")
            frame.sample_rate, frame.pts = sample_rate, written
            written += len(block)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return buffer.getvalue()
