"""Mean linear prediction coefficients, the baseline of Yusnita et al., section 5.5."""

from typing import Literal

import numpy as np
from pydantic import Field

from accentkit.audio.samples import Samples
from accentkit.features.base import Vector
from accentkit.features.framed import FramedSpec


class LpcSpec(FramedSpec):
    kind: Literal["lpc"] = "lpc"
    order: int = Field(16, ge=1, le=48)

    def names(self) -> list[str]:
        return [f"lpc_{lag}" for lag in range(1, self.order + 1)]

    def describe(self, samples: Samples) -> Vector:
        """The `a` of x[t] ≈ a1 x[t-1] + a2 x[t-2] + ..., by the autocorrelation method."""
        frames = self.windowed_frames(samples).astype(np.float64)
        size = self.frame_length
        lags = range(self.order + 1)
        r = np.array([np.einsum("ij,ij->i", frames[:, k:], frames[:, : size - k]) for k in lags])
        # Levinson and Durbin's recursion, on all frames at once.
        a = np.zeros((self.order, len(frames)))
        error = r[0] * (1 + 1e-9) + self.floor
        for step in range(self.order):
            reflection = (r[step + 1] - (a[:step] * r[step:0:-1]).sum(axis=0)) / error
            a[:step] -= reflection * a[:step][::-1]
            a[step] = reflection
            error *= 1 - reflection**2
        return np.asarray(a.mean(axis=1), np.float32)
