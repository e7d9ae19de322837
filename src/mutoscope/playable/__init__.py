"""Models that find the actions in footage, and draw the next frame for the one that you choose."""
