"""The one fitter: it minimises potential + deformation cost for every mode of the product."""

from tracker.fitting.fitter import Fit, Pass, energy, fit, project

__all__ = ["Fit", "Pass", "energy", "fit", "project"]
