"""The guide: the pretrained network SAM 2.1 tiny (Ravi et al. 2024), on ONNX Runtime.

    network = load()
    encoding = network.encode(frame, View.of((0, 0, *frame.size), side=1024))
    masks = network.decode(encoding, points=[(300, 200)])
    outline = encoding.view.outline(masks.logits[masks.best])

Importing this package loads nothing heavy; `load` does.
"""

import functools
from threading import Lock
from typing import TYPE_CHECKING

from tracker.guide.quality import QUALITIES, settle_quality

if TYPE_CHECKING:
    from tracker.guide.network import Network

__all__ = ["QUALITIES", "load", "settle_quality"]

_LOADING = Lock()


def load() -> "Network":
    """The process's one network, which threads may share. The first use ever downloads it."""
    with _LOADING:
        return _network()


@functools.cache
def _network() -> "Network":
    from tracker.guide.network import Network

    return Network()
