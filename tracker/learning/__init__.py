"""Templates that bend only as their class does, learned from examples."""

from tracker.learning.model import Model
from tracker.learning.training import TrainingResult, learn_model

__all__ = ["Model", "TrainingResult", "learn_model"]
