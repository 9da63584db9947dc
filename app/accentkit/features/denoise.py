"""Spectral subtraction: the step before extraction that Ma and Fokoué's conclusion asks for."""

import numpy as np
from pydantic import Field

from accentkit.audio.samples import Samples, fit_length
from accentkit.schema import Schema


class DenoiseSpec(Schema):
    frame_s: float = Field(0.032, ge=0.004, le=0.1)
    quiet_share: float = Field(0.15, gt=0, le=1)
    """The share of frames, quietest first, whose mean spectrum is taken for the noise."""
    oversubtraction: float = Field(2, ge=0)
    floor_db: float = Field(-20, le=0)
    """No bin is turned down by more than this, which keeps logarithms steady."""

    def apply(self, samples: Samples, sample_rate: int) -> Samples:
        from scipy.signal import istft, stft  # slow to import, and few models denoise

        size = round(self.frame_s * sample_rate)
        _, _, spectrum = stft(fit_length(samples, max(size, len(samples))), nperseg=size)
        power = np.abs(spectrum) ** 2
        loudness = power.sum(axis=0)
        noise = power[:, loudness <= np.quantile(loudness, self.quiet_share)].mean(axis=1)
        kept = 1 - self.oversubtraction * noise[:, None] / np.maximum(power, 1e-20)
        gain = np.sqrt(np.maximum(kept, 10 ** (self.floor_db / 10)))
        return np.asarray(istft(spectrum * gain, nperseg=size)[1][: len(samples)], np.float32)
