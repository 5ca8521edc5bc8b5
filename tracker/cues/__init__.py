"""Log odds that each pixel belongs to the object, and their sum."""
