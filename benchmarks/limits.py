"""Time and memory from the usual size up to each limit, on a fresh server each."""

import io
import resource

import av
import numpy as np

from benchmarks.common import classify, name_the_cpu, peak_mb, talk
from tests.processes import serving
from tests.sounds import encoded

MEMORY_CAP = 1 << 30


def flac(seconds, rate, layout, opening=None):
    """Mostly silence, which is tiny in FLAC and huge once decoded."""
    channels = len(av.AudioLayout(layout).channels)
    buffer = io.BytesIO()
    with av.open(buffer, "w", "flac") as file:
        stream = file.add_stream(
            "flac", rate=rate, layout=layout, options={"compression_level": "0"}
        )
        for start in range(0, seconds, 10):
            block = np.zeros((10 * rate, channels), np.int16)
            if opening is not None and not start:
                block[:, 0] = opening * 30_000
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="s16", layout=layout)
            frame.sample_rate, frame.pts = rate, start * rate
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return buffer.getvalue()


def cases():
    for seconds in (6, 60, 600, 3600):
        yield f"{seconds} s of speech", encoded(talk(seconds)), {"segments": True}
    yield "10 hours of silent FLAC", flac(36_000, 16_000, "mono"), {}
    yield "an hour at 96 kHz in 8 channels", flac(3600, 96_000, "7.1", talk(10, 96_000)), {}
    noise = {"noise": ["reverb:rt60_s=10", "ar:phi=0.9,snr_db=10"]}
    yield "30 million samples with noise", flac(620, 48_000, "mono", talk(10, 48_000)), noise
    yield "more than that, with noise", flac(3600, 48_000, "mono"), noise


def main():
    name_the_cpu()
    for name, clip, fields in cases():
        with serving() as client:
            if "10 hours" in name:
                resource.prlimit(client.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
            response = classify(client, clip, **fields)
            print(
                f"{name} ({len(clip) / 2**20:.1f} MB): {response.status_code} in "
                f"{response.elapsed.total_seconds():.2f} s, {peak_mb(client.process.pid):.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
