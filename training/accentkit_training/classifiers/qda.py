"""Quadratic discriminant analysis: Ma and Fokoué, equation 3.1."""

from typing import Any, Literal

import numpy as np
from pydantic import Field
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from accentkit.errors import InvalidCorpusError
from accentkit_training.classifiers.base import ClassifierSpec, Examples


class Qda(ClassifierSpec):
    kind: Literal["qda"] = "qda"
    shrinkage: float = Field(0.2, gt=0, le=1)
    """Used only where a class has too few clips for a covariance of full rank."""

    def estimate(self, examples: Examples, seed: int) -> Any:
        for shrinkage in (None, self.shrinkage):
            qda = QuadraticDiscriminantAnalysis(
                solver="eigen", shrinkage=shrinkage, priors=self.priors(examples), tol=1e-9
            )
            try:
                return qda.fit(examples.rows, examples.labels)
            except (np.linalg.LinAlgError, ValueError):
                continue
        raise InvalidCorpusError("QDA needs at least two different clips of every accent.")
