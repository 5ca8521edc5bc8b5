"""Every number that `scripts/tuning/tune.py` may move, gathered from the parts that use them."""

from typing import NamedTuple

from tracker.cues.colour import ColourSettings
from tracker.cues.evidence import RegionSettings
from tracker.imaging.motion import MotionSettings
from tracker.imaging.photometry import ToneSettings
from tracker.potentials.fused import FusionSettings
from tracker.tracking.appearance import ShapeSettings
from tracker.tracking.correlation import ScoutSettings
from tracker.tracking.motion_model import AnchorSettings
from tracker.tracking.outline import OutlineSettings
from tracker.tracking.stiffness import StiffnessSettings


class WindowSettings(NamedTuple):
    side: float = 116.0
    """A window has about as many pixels as a square with this side; it sets the cost of a frame."""
    margin: float = 17.0
    inset: float = 1.5
    """A point of the outline moves with the flow this far inside it."""
    backdrop_rate: float = 0.4
    backdrop_fade: float = 0.03
    """How fast covered background is forgotten."""


class Tuning(NamedTuple):
    window: WindowSettings = WindowSettings()
    tone: ToneSettings = ToneSettings()
    anchor: AnchorSettings = AnchorSettings()
    stiffness: StiffnessSettings = StiffnessSettings()
    scout: ScoutSettings = ScoutSettings()
    motion: MotionSettings = MotionSettings()
    colour: ColourSettings = ColourSettings()
    shape: ShapeSettings = ShapeSettings()
    region: RegionSettings = RegionSettings()
    fusion: FusionSettings = FusionSettings()
    outline: OutlineSettings = OutlineSettings()

    def with_cues(self, cues: tuple[str, ...]) -> "Tuning":
        """The same, with the other cues out of both the product and the region evidence."""
        colour, region, fusion = self.colour, self.region, self.fusion
        if "gradient" not in cues:
            fusion, region = (
                fusion._replace(gradient_half=0.0),
                region._replace(contrast=1e3, reach=1.0),
            )
        if "motion" not in cues:
            fusion = fusion._replace(motion_half=0.0)
            region = region._replace(flow=0.0, difference=0.0, novelty=0.0)
        if "colour" not in cues:
            fusion = fusion._replace(colour_half=0.0)
            colour = colour._replace(overall=0.0, local=0.0)
        return self._replace(colour=colour, region=region, fusion=fusion)
