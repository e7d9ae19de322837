"""The default generator: an arrow-of-time GAN that starts as an autoencoder, and so loses no mode."""
