"""What a box, an outline or a few clicks say about each superpixel round them."""

import numpy as np

from tracker.imaging.sampler import FrameSampler
from tracker.imaging.window import Window, signed_distance
from tracker.segmentation.fast.field import Field
from tracker.segmentation.fast.scene import Scene, cover_of, enriched, window_round, within_border
from tracker.segmentation.prompt import Prompt
from tracker.segmentation.regions import depth_at, disc, rectangle
from tracker.shapes import Box, Curves

_ACROSS, _MARGIN = 112, 20  # window pixels
_VIEW = 92  # window pixels across a view round clicks, of which several are tried
_SLACK = 12  # window pixels by which a rough outline may cut into its object
_PAST_CLICK = 1.5  # a missed part reaches this far past its click, in gaps to the outline


def from_box(frame: FrameSampler, later: FrameSampler | None, box: Box, prompt: Prompt) -> Field:
    frame, window, second = _windows(frame, later, box, _ACROSS, _MARGIN)
    scene = Scene.of(frame, window, second, cover_of(window, rectangle(box), frame) > 0.5)
    radii = np.square((scene.places - box[:2]) / box[2:] * 2 - 1).sum(axis=1)
    return _field(scene, prompt, np.clip(1.1 - 0.6 * radii, 0, 1), {"off centre": radii})


def from_outline(
    frame: FrameSampler, later: FrameSampler | None, rings: Curves, prompt: Prompt
) -> Field:
    """The object is near the outline, or near a click that the outline has missed."""
    gaps = [(click, -depth_at(rings, click)) for click in prompt.point]
    missed = [disc(click, _PAST_CLICK * gap).within(frame.size) for click, gap in gaps if gap > 0]
    box = Curves.of(region.points for region in (rings, *missed)).box
    frame, window, second = _windows(frame, later, box, _ACROSS - _SLACK, _MARGIN + 4)
    depth = signed_distance(cover_of(window, rings, frame))
    allowed = depth > -_SLACK
    for region in missed:
        allowed |= cover_of(window, region, frame) > 0.5
    scene = Scene.of(frame, window, second, allowed)
    side = scene.regions.mean(np.tanh(depth / 5))
    # A click that the outline contradicts is usually in the middle of the error.
    pull = np.zeros(len(side))
    for sign, clicks in ((1, prompt.point), (-1, prompt.exclude)):
        for click in clicks:
            if (gap := -sign * depth_at(rings, click)) > 0:
                squares = np.square(scene.places - click).sum(axis=1)
                pull += sign * np.exp(-squares / (2 * (gap + 3 * window.pose.scale) ** 2))
    hints = {"side": side} | ({"pull": pull.clip(-1, 1)} if pull.any() else {})
    return _field(scene, prompt, (0.5 + side / 2 + pull).clip(0, 1), hints)


def from_clicks(
    frame: FrameSampler, later: FrameSampler | None, view: Box, prompt: Prompt
) -> Field:
    """Supposing that the object lies well within `view`."""
    frame, window, second = _windows(frame, later, view, _VIEW, 0)
    scene = Scene.of(frame, window, second, within_border(window, 4))
    gaps = np.linalg.norm(scene.places[:, None] - prompt.point, axis=2).min(axis=1)
    gaps /= window.pose.scale * _VIEW / 2
    seeds = gaps <= max(gaps.min(), 0.1)
    hints = {}
    for name, steps in (("click colour", scene.colour_steps), ("click flow", scene.flow_steps)):
        path = scene.regions.geodesic(seeds, steps**2) + 1
        hints[name] = np.log(path / np.median(path))
    return _field(scene, prompt, np.exp(-6 * gaps * gaps), hints)


def _windows(
    frame: FrameSampler, later: FrameSampler | None, box: Box, across: float, margin: float
) -> tuple[FrameSampler, Window, Window | None]:
    frame, later = enriched(frame, later, box)
    second = window_round(later, box, across, margin) if later else None
    return frame, window_round(frame, box, across, margin), second


def _field(scene: Scene, prompt: Prompt, prior: np.ndarray, hints: dict[str, np.ndarray]) -> Field:
    """Settle the regions that are clicked on, and let them draw those of their colour."""
    free, prior = ~scene.outside, prior * ~scene.outside
    for label, clicks in ((0, prompt.exclude), (1, prompt.point)):
        points = scene.window.pose.inverse().apply(np.array(clicks, float).reshape(-1, 2))
        seeds = scene.regions.at(
            points[((points >= 0) & (points <= scene.window.size)).all(axis=1)]
        )
        if len(seeds):
            free[seeds], prior[seeds] = False, label
            path = scene.regions.geodesic(seeds, scene.colour_steps**2 + 0.1)
            hints["clicked"] = hints.get("clicked", 0) + (2 * label - 1) / (1 + path)
    return Field.of(scene, free, prior, hints)
