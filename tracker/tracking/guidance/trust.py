"""Whether the guide knows an object well enough to overrule the template."""

from tracker.tracking.guidance.looking import Look

# The guide's presence is 7 to 10 for a thing that it knows, and 2 to 6 for one among many alike,
# where it does more harm than good. Once it has known the object, a low presence says only that
# the object has turned or changed, and its outlines are still better than the template's.
_KNOWN = 6.75
_MUDDLES = 2  # after more unusable answers than this in a row, it must earn trust again
_RATE = 0.3  # a look's share in the usual presence
_BOLDNESS, _AS_USUAL = 1.4, 0.7  # shares of that: for each share changed, and at the most
_RECOGNISED = 0.45  # of it: a lookalike gets less than this, and the object itself more


class Trust:
    def __init__(self) -> None:
        self.held = self._asked = False
        self._usual, self._muddles = _KNOWN, 0

    @property
    def denied(self) -> bool:
        """Whether the guide has had its chance, and is not trusted."""
        return self._asked and not self.held

    def believes(self, look: Look) -> bool:
        self._asked = True
        return self.held or (look.usable and look.presence > _KNOWN)

    def recognises(self, look: Look) -> bool:
        return look.presence > _RECOGNISED * self._usual

    def allows(self, look: Look, change: float) -> bool:
        """The larger the share of the outline that it would change, the surer a look must be."""
        return look.presence > self._usual * min(_BOLDNESS * change, _AS_USUAL)

    def learn(self, look: Look) -> None:
        """From a look that found what the template is on."""
        self._muddles = 0 if look.usable else self._muddles + 1
        rate = _RATE if self.held else 1
        self.held = self.believes(look) and self._muddles <= _MUDDLES
        if self.held and look.usable:
            self._usual = max(self._usual + rate * (look.presence - self._usual), _KNOWN)
