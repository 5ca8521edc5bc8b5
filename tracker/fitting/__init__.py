"""The one fitter: it minimises potential + deformation cost for every mode of the product."""

from tracker.fitting.fitter import Pass, energy, fit, project

__all__ = ["Pass", "energy", "fit", "project"]
