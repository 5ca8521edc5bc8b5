"""Outlining a rough start with no network: superpixels, labelled by colour and motion."""
