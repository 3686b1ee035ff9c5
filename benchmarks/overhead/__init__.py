"""Arc's overhead, as ratios from one run."""
