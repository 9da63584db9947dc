"""Whisper's log-mel input, computed from the telephone band alone.

Audio at 8 kHz gives the lower half of the spectrum that Whisper reads at 16 kHz, on the same
grid of 40 Hz. The upper half counts as silent.
"""

from functools import cache

import numpy as np

from accentkit.audio.samples import Samples
from accentkit.features.spectrum import Matrix, frame, power_spectrum, triangles

SAMPLE_RATE, FRAME, HOP, BANDS = 8000, 200, 80, 80
HANN = np.hanning(FRAME + 1)[:-1].astype(np.float32)


@cache
def filter_bank(high_hz: float) -> Matrix:
    """Slaney's 80 filters up to 8 kHz, shape (101, 80), deaf above `high_hz`."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, BANDS + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bank = triangles(corners, FRAME, SAMPLE_RATE) * 2 / (corners[2:] - corners[:-2])
    hz = np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)
    bank[hz > high_hz] = 0
    return np.asarray(bank, np.float32)


def log_mel(samples: Samples, bank: Matrix, *, level: float, range_db: float) -> Matrix:
    """Shape (frames, 80), an even number of frames.

    The mean band power is brought to `level`, so gain does not matter, and anything more than
    `range_db` under that is floored.
    """
    frames = frame(np.pad(samples, FRAME // 2, "reflect"), FRAME, HOP)
    power = power_spectrum(frames[: len(samples) // HOP // 2 * 2] * HANN, FRAME)
    # Two frames at a time: one large product would wake BLAS threads, which then spin on the
    # cores that the encoder needs.
    mel = (power.reshape(-1, 2, len(bank)) @ bank).reshape(-1, BANDS)
    relative = mel / max(float(mel.mean()), 1e-30)
    scaled: Matrix = (np.log10(np.maximum(relative, 10 ** (-range_db / 10)) * level) + 4) / 4
    return scaled
