"""Every kind of classifier."""

from typing import Annotated

from pydantic import Field

from accentkit_training.classifiers.knn import Knn
from accentkit_training.classifiers.lda import Lda
from accentkit_training.classifiers.mlp import Mlp
from accentkit_training.classifiers.qda import Qda
from accentkit_training.classifiers.shrinkage import ShrinkageLda
from accentkit_training.classifiers.svm import Svm

AnyClassifier = Annotated[ShrinkageLda | Lda | Qda | Svm | Knn | Mlp, Field(discriminator="kind")]
