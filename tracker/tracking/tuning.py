"""Every number that `scripts/tuning/tune.py` may move, gathered from the parts that use them."""

from typing import NamedTuple

from tracker.cues.background import BackgroundSettings
from tracker.cues.colour import ColourSettings
from tracker.cues.evidence import EvidenceSettings
from tracker.cues.motion import FlowSettings
from tracker.cues.prior import PriorSettings
from tracker.cues.reliability import ReliabilitySettings
from tracker.imaging.motion import MotionSettings
from tracker.potentials.fused import FusionSettings
from tracker.tracking.correlation import FilterSettings
from tracker.tracking.motion_model import PoseSettings
from tracker.tracking.outline import OutlineSettings
from tracker.tracking.state import WindowSettings
from tracker.tracking.stiffness import StiffnessSettings


class Tuning(NamedTuple):
    window: WindowSettings = WindowSettings()
    pose: PoseSettings = PoseSettings()
    stiffness: StiffnessSettings = StiffnessSettings()
    filter: FilterSettings = FilterSettings()
    motion: MotionSettings = MotionSettings()
    flow: FlowSettings = FlowSettings()
    background: BackgroundSettings = BackgroundSettings()
    colour: ColourSettings = ColourSettings()
    prior: PriorSettings = PriorSettings()
    reliability: ReliabilitySettings = ReliabilitySettings()
    evidence: EvidenceSettings = EvidenceSettings()
    fusion: FusionSettings = FusionSettings()
    outline: OutlineSettings = OutlineSettings()

    def changed(self, values: dict[str, float]) -> "Tuning":
        """The same with other values, named as in `{"colour.local": 0}`."""
        for name, value in values.items():
            part, field = name.split(".")
            self = self._replace(**{part: getattr(self, part)._replace(**{field: float(value)})})
        return self

    def with_cues(self, cues: tuple[str, ...]) -> "Tuning":
        """The same, with the other cues out of both the product and the region evidence."""
        return self.changed(
            {name: 0 for cue, names in _SWITCHES.items() if cue not in cues for name in names}
        )


_SWITCHES = {
    "gradient": ("fusion.gradient_half", "evidence.reach"),
    "motion": ("fusion.motion_half", "flow.weight", "background.difference", "background.novelty"),
    "colour": ("fusion.colour_half", "colour.overall", "colour.local"),
}
