"""From a box, a polygon or clicks to a first outline."""
