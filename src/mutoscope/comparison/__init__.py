"""ArrowGAN's comparisons, rerun on any labelled footage."""
