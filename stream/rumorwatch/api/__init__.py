"""The pipeline of `rumorwatch score`, from Python."""

from rumorwatch.api.detector import Detector, score
from rumorwatch.api.explanation import Explanation

__all__ = ["Detector", "Explanation", "score"]
