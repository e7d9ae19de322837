"""Models that draw new clips from noise."""
