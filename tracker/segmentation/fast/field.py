"""Which superpixels are the object's: mean-field inference in a fully connected random field
(Kraehenbuehl and Koltun 2011). `scripts/tuning/starts.py` fits the weights of its terms."""

from dataclasses import dataclass

import numpy as np

from tracker.imaging.pixels import F32
from tracker.segmentation.fast.scene import SPACING, Scene, colour_bins, histogram

PAIRWISE = ("same flow", "same colour", "nearby", "colour walk", "flow walk")
_ROUNDS = 4  # with fewer, evidence does not cross an object; more change little

# The widths of the Gaussian affinities, in the units of `Scene`, or of the size of what is allowed.
_FLOW, _COLOUR, _REACH, _NEARBY = 0.25, 0.22, 0.25, 0.1
_SHORT_WALK, _LONG_WALK = 3, 30  # steps, on average, over even ground
_LEAK = 0.003  # across the strongest edge, so that no region is cut off from all others
_FLOOR = 0.2  # regions: added to both sides of a ratio, so that rare values say little


@dataclass(frozen=True, eq=False)
class Field:
    scene: Scene
    free: np.ndarray
    """(N,): the regions whose label is to be found."""
    prior: np.ndarray
    """(N,): a first guess at each region's chance, which is final where it is not free."""
    terms: tuple[str, ...]
    unary: np.ndarray
    """(free, unary terms)."""
    links: np.ndarray
    """(pairwise terms, free, free): how much say each region has in each other's label."""
    known: np.ndarray
    """(pairwise terms, free, 1): the say of the regions that are known to be the object's."""
    totals: np.ndarray
    """Likewise, of all regions."""

    @classmethod
    def of(
        cls, scene: Scene, free: np.ndarray, prior: np.ndarray, hints: dict[str, np.ndarray]
    ) -> "Field":
        """`hints` are the unary terms that come from the prompt, with a value for each region."""
        links, prior = _links(scene, free), prior.astype(F32)
        unary = {name: values[free] for name, values in (hints | _evidence(scene, prior)).items()}
        outside = links @ scene.outside.astype(F32)
        unary["colour outside"] = np.log(
            (outside[1] + _FLOOR) / (links[1] @ free.astype(F32) + _FLOOR)
        )
        unary["colour escape"], unary["flow escape"] = np.log(outside[3:] + 0.01)
        return cls(
            scene,
            free,
            prior,
            (*unary, *PAIRWISE),
            np.column_stack([*unary.values()]).astype(F32),
            links.compress(free, axis=2),
            (links @ (prior * ~free))[..., None],
            links.sum(axis=2, keepdims=True),
        )

    def chances(self, weights: dict[str, float]) -> np.ndarray:
        """The chance that each of the window's pixels is the object's."""
        chances = self.prior.copy()
        chances[self.free] = self.infer(np.array([[weights.get(t, 0)] for t in self.terms], F32))[
            :, 0
        ]
        return chances[self.scene.regions.labels]

    def infer(self, weights: np.ndarray) -> np.ndarray:
        """The (free, K) chances under each of K columns of weights, in the order of `terms`."""
        count, areas = self.unary.shape[1], self.scene.regions.areas
        unary, chances = self.unary @ weights[:count], self.prior[self.free, None]
        settled = areas @ (self.prior * ~self.free)
        for _ in range(_ROUNDS):
            ours = self.links @ chances + self.known
            theirs = np.maximum(self.totals - ours, 0)
            share = (areas[self.free] @ chances + settled + 1) / (areas.sum() + 2)
            messages = [
                # As a ratio of likelihoods, so that it is silent where nothing moves.
                np.log((ours[0] / share + _FLOOR) / (theirs[0] / (1 - share) + _FLOOR)),
                np.log((ours[1] + _FLOOR) / (theirs[1] + _FLOOR)),
                *(4 * ours[2:] / (self.totals[2:] + F32(1e-6)) - 2),
            ]
            odds = unary + (np.array(messages) * weights[count:, None]).sum(axis=0)
            chances = 0.5 + np.tanh(odds / 2) / 2
        return chances


def _evidence(scene: Scene, prior: np.ndarray) -> dict[str, np.ndarray]:
    """What sets each region apart from the background that is known."""
    regions, outside = scene.regions, scene.outside
    bins = colour_bins(scene.window.pixels)
    within, beyond = histogram(bins, scene.allowed), histogram(bins, ~scene.allowed)
    # Where the colours within are those beyond, as in a crowd, the prompt's own shape counts more.
    doubt = np.sqrt(within * beyond).sum() ** 6
    speed = np.linalg.norm(scene.flow, axis=1)
    paths = {
        "colour path": regions.geodesic(outside, scene.colour_steps**2) + 1,
        "colour barrier": regions.geodesic(outside, scene.colour_steps, np.maximum) + 0.5,
    }
    return {
        "bias": np.ones_like(prior),
        "doubt": doubt * (prior - 0.25),
        "histogram": regions.mean(np.log((within + 1e-4) / (beyond + 1e-4))[bins]),
        "speed": speed / (np.percentile(speed[~outside], 90) + 0.5),
        "mismatch": regions.mean(scene.motion.mismatch),
        **{name: np.log(path / np.percentile(path[~outside], 60)) for name, path in paths.items()},
    }


def _links(scene: Scene, free: np.ndarray) -> np.ndarray:
    """(pairwise terms, free, N)."""
    areas = scene.regions.areas
    places = scene.regions.centres / np.sqrt(areas[~scene.outside].sum())
    likes = (
        scene.flow / _FLOW,
        np.hstack([scene.looks / _COLOUR, places / _REACH]),
        places / _NEARBY,
    )
    colour, flow = scene.colour_steps, scene.flow_steps
    links = np.array(
        [
            *(_affinity(values, free) * (areas / areas.mean()) for values in likes),
            _walk(scene, free, np.exp(-(colour**2)), _SHORT_WALK),
            _walk(scene, free, np.exp(-colour - flow), _LONG_WALK),
        ]
    )
    links[:, np.arange(links.shape[1]), np.flatnonzero(free)] = 0
    return links


def _affinity(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """exp(-d^2 / 2) of the distances from some rows to all, held above the slow denormals."""
    values = (values - values.mean(axis=0)).astype(F32)
    halves = (values * values).sum(axis=1) / 2
    return np.exp(np.maximum(values[rows] @ values.T - halves[rows, None] - halves, -30))


def _walk(scene: Scene, free: np.ndarray, conductance: np.ndarray, length: float) -> np.ndarray:
    """(free, N): where a random walk from each free region ends (Grady 2006). It stops by chance,
    or on a region that is not free."""
    first, second, borders = scene.regions.edges
    rates = np.zeros((len(free), len(free)), F32)
    rates[first, second] = (conductance + _LEAK) * borders * (length / (4 * SPACING))
    rates = rates[free]
    visits = np.linalg.inv(np.diag(1 + rates.sum(axis=1)) - rates[:, free])
    ends = np.empty_like(rates)
    ends[:, free], ends[:, ~free] = visits, visits @ rates[:, ~free]
    return ends
