"""Windows, flow, smoothing and sampling: what is measured in a picture, whatever it shows."""
