"""Linear discriminant analysis: Ma and Fokoué, equation 3.3."""

from typing import Any, Literal

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from accentkit_training.classifiers.base import ClassifierSpec, Examples


class Lda(ClassifierSpec):
    kind: Literal["lda"] = "lda"

    def estimate(self, examples: Examples, seed: int) -> Any:
        lda = LinearDiscriminantAnalysis(priors=self.priors(examples))
        return lda.fit(examples.rows, examples.labels)
