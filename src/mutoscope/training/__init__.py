"""One training loop for every model, with devices, precision and the run folder."""
