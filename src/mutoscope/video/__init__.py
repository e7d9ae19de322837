"""Files to frames and back: reading, writing, the decode-once cache, clip sampling, Atari recording."""
