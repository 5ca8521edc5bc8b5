"""Whether the guide knows an object well enough to overrule the template."""

from tracker.tracking.guidance.looking import Look

# The guide's presence is 7 to 10 for a thing that it knows, and 2 to 6 for one among many alike,
# where it does more harm than good. It takes one look to earn trust, and a poor record to lose it.
_EARNED, _KEPT = 6.75, 5.0
_RATE = 0.3  # a look's share in the record
_MUDDLE = 1.5  # what an answer that is unusable takes off the record
_RECOGNISED = 0.45  # of the record: a lookalike gets less than this, and the object itself more


class Trust:
    def __init__(self) -> None:
        self._record = 0.0
        self._asked = False

    @property
    def held(self) -> bool:
        return self._record > _KEPT

    @property
    def denied(self) -> bool:
        """Whether the guide has had its chance, and is not trusted."""
        return self._asked and not self.held

    def believes(self, look: Look) -> bool:
        self._asked = True
        return self.held or (look.usable and look.presence > _EARNED)

    def recognises(self, look: Look) -> bool:
        return look.presence > _RECOGNISED * max(self._record, _KEPT)

    def learn(self, look: Look, whole: bool) -> None:
        """From a look that found what the template is on; only a `whole` object is a fair test."""
        if not self.held:
            self._record = look.presence if self.believes(look) else 0.0
        elif not look.usable:
            self._record -= _MUDDLE
        elif whole:
            self._record += _RATE * (look.presence - self._record)
