"""Drawing results: overlays, effects and plots."""
