"""VGAN, TGAN, MoCoGAN and the categorical ArrowGAN, as in Hong, Uh and Byun (2021)."""
