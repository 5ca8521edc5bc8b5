"""What users bring: starts, keyframes, masks, drawings, landmarks and models."""
