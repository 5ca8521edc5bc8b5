"""The weights of the small linear models here. `scripts/tuning/starts.py` fits them."""

DRAWN = {
    "clicked": 0.8,
    "off centre": 0.3,
    "bias": -0.49,
    "doubt": 1.1,
    "histogram": 0.29,
    "speed": -0.65,
    "mismatch": 0.38,
    "colour path": -0.25,
    "colour barrier": 0.73,
    "colour outside": 0.17,
    "colour escape": -0.22,
    "flow escape": 0.34,
    "same flow": 0.38,
    "same colour": 0.67,
    "nearby": -0.41,
    "colour walk": 0.47,
    "flow walk": 0.79,
    "side": 1.04,
}
"""The terms of the random field, for a box or a rough polygon. "clicked" is not fitted: it is
about what `CORRECTED` gives it."""

CORRECTED = {
    "side": -0.07,
    "pull": -0.37,
    "clicked": 0.74,
    "bias": 0.17,
    "doubt": 0.53,
    "histogram": 0.29,
    "speed": -0.67,
    "mismatch": 0.35,
    "colour path": -0.19,
    "colour barrier": 0.28,
    "colour outside": 0.19,
    "colour escape": -0.14,
    "flow escape": 0.24,
    "same flow": 0.45,
    "same colour": 0.71,
    "nearby": -0.07,
    "colour walk": 0.49,
    "flow walk": 0.21,
}
"""Likewise, round an outline that a click contradicts."""

CLICKED = {
    "click colour": -0.33,
    "click flow": 0.6,
    "clicked": 0.35,
    "bias": -0.62,
    "doubt": 0.49,
    "histogram": 0.11,
    "speed": -0.43,
    "mismatch": 0.77,
    "colour path": 0.08,
    "colour barrier": 0.07,
    "colour outside": 0.12,
    "colour escape": -0.25,
    "flow escape": 0.04,
    "same flow": 0.58,
    "same colour": 0.76,
    "nearby": 0.13,
    "colour walk": 0.33,
    "flow walk": 0.43,
}
"""Likewise, in a view round clicks."""

PIXELS = {
    "bias": -2.5,
    "label": -0.71,
    "neighbours": 3.31,
    "like neighbours": 2.16,
    "histogram": 0.52,
    "local colour": 0.29,
    "mismatch": 0.99,
}
"""The maps of the finer window."""

FAST_CHOICE = {
    "certainty": 3.76,
    "agreement": 5.51,
    "size": 0.61,
    "shared colours": -2.29,
    "edge": 2.45,
    "own motion": 2.61,
    "plain": -1.36,
}
"""The traits by which the outlines round a click are ranked."""

GUIDED_CHOICE = {
    "certainty": 4.34,
    "boxed": -2.27,
    "size": 0.92,
    "centred": 8.56,
    "edge": 2.05,
    "plain": -2.34,
    "mismatch": 2.06,
}
"""Likewise, for the guide's outlines."""
