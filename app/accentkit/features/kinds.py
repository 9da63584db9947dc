"""Every kind of feature."""

from typing import Annotated

from pydantic import Field

from accentkit.features.lpc import LpcSpec
from accentkit.features.mbse import MbseSpec
from accentkit.features.mfcc import MfccSpec
from accentkit.features.whisper.extractor import WhisperSpec

AnyFeatures = Annotated[WhisperSpec | MfccSpec | MbseSpec | LpcSpec, Field(discriminator="kind")]
