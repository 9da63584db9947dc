"""What decides the encoder graph."""

from typing import Annotated, Literal

from pydantic import Field

from accentkit.schema import Schema

WIDTH, HEADS = 768, 12

Layer = Annotated[int, Field(ge=1, le=12)]


class EncoderSpec(Schema):
    repository: Literal["openai/whisper-small"] = "openai/whisper-small"
    revision: str = Field("973afd24965f72e36ca33b3055d56a652f456b4d", pattern="^[0-9a-f]{40}$")
    layers: tuple[Layer, ...] = Field((7, 9, 11), min_length=1)
    """The layers whose output is pooled. The encoder is cut after the last."""
    weight_bits: Literal[7, 32] = 7
    """7 is int8 with a scale for each output. An eighth bit can overflow on x86 without VNNI."""
    float_fc2: tuple[Layer, ...] = (7,)
    """Layers whose second feed-forward product stays in float, for the outliers in its input."""

    @property
    def depth(self) -> int:
        return max(self.layers)
