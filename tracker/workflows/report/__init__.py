"""Videos, plots and exports made from a result."""
