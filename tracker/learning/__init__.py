"""Templates that bend only as their class does, learned from examples."""

from tracker.learning.lesson import Lesson, learn_model
from tracker.learning.model import Model

__all__ = ["Lesson", "Model", "learn_model"]
