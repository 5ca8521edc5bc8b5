"""An index of pictures, and its searches: by shape, by colour and texture, and by structure."""
