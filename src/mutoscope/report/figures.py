"""Every figure's name and format, with a line on how to read it."""

from typing import NamedTuple


class Figure(NamedTuple):
    title: str
    form: str
    reading: str


GENERATOR = {
    "frechet_distance": Figure(
        "Fréchet distance", ".1f", "How far the clips' features lie from real ones. Lower is better."
    ),
    "kernel_distance": Figure("Kernel distance", ".4f", "The same, with a floor near 0 at any count."),
    "fvd": Figure("FVD", ".1f", "The Fréchet distance of I3D's logits. Lower is better."),
    "precision": Figure("Precision", ".3f", "The share of drawn clips that lie among real ones: quality."),
    "recall": Figure("Recall", ".3f", "The share of real clips that lie among drawn ones: variety."),
    "inception_score": Figure(
        "Inception score", ".2f", "From 1 up to the number of classes, if each is clear and all appear."
    ),
    "class_accuracy": Figure(
        "Class accuracy", ".3f", "How often a classifier sees the class that was asked for."
    ),
    "movement": Figure(
        "Movement", ".2f", "The change between frames, in grey levels. Best near the real one."
    ),
    "nearest_distance": Figure(
        "Nearest training clip", ".2f", "In grey levels. Near 0, the model replays its footage."
    ),
    "videos_shown": Figure(
        "Videos shown, least class", ".1f", "Training videos that a class's clips resemble. 1 is a collapse."
    ),
    "pretext_accuracy": Figure(
        "Pretext accuracy", ".3f", "The discriminator's own. For the arrow of time, chance is 0.5."
    ),
}

RECONSTRUCTION = {
    "psnr": Figure("PSNR", ".2f", "Closeness in pixels, in decibels. Higher is better. Blur can score well."),
    "ssim": Figure("SSIM", ".4f", "Likeness of local structure, up to 1. A still background counts much."),
    "perceptual_distance": Figure(
        "Perceptual distance", ".4f", "Distance in a pretrained network's features. Lower is better."
    ),
    "lpips": Figure(
        "LPIPS", ".4f", "Distance in VGG16's features, weighted as people judge. Lower is better."
    ),
    "frame_frechet_distance": Figure(
        "Frame Fréchet distance", ".2f", "Whether single frames look real. A frozen real frame does well."
    ),
    "video_frechet_distance": Figure(
        "Video Fréchet distance", ".2f", "Whether clips look and move like real ones. Lower is better."
    ),
    "fvd": GENERATOR["fvd"],
}

ACTIONS = {
    "delta_mse": Figure(
        "Δ-MSE", ".3f", "The share of the real movement that the actions leave unexplained. 1 is all of it."
    ),
    "delta_mse_unweighted": Figure(
        "Δ-MSE, unweighted",
        ".3f",
        "As CADDY's authors do it: a rare action counts fully, so it can exceed 1.",
    ),
    "delta_accuracy": Figure(
        "Δ-Acc", ".1%", "How often the real movement tells the action. Higher is better."
    ),
    "majority_share": Figure(
        "Majority share", ".1%", "What always naming the commonest action scores on Δ-Acc."
    ),
    "actions_in_use": Figure("Actions in use", ".2f", "So many actions, used equally, would be as varied."),
}

CONTROL = {
    "obeys": Figure(
        "Obeys", ".1%", "Keys held for 5 frames that move one whole agent their way, or keep it still."
    ),
    "alive_at_600": Figure(
        "Alive at 600",
        ".1%",
        "Late frames of random play with one whole, moving agent, relative to real ones.",
    ),
    "delta_psnr": Figure(
        "ΔPSNR", ".2f", "What the inferred actions gain over random ones. 0: keys do nothing."
    ),
    "add": Figure("ADD", ".2f", "Pixels between the real agent and the reconstructed one. Lower is better."),
    "mdr": Figure("MDR", ".1%", "Reconstructed frames that lack the one whole agent. Lower is better."),
}
