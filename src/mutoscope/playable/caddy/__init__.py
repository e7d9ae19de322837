"""CADDY, from Menapace et al., "Playable Video Generation" (CVPR 2021)."""
