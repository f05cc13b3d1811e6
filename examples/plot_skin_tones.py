"""Plot the apparent skin tone of each face: python plot_skin_tones.py photos/ tones.png

A point is the skin as it was lit and exposed, not a person's complexion. Needs Matplotlib.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import skinmask as sm


def plot_skin_tones(directory: str) -> Figure:
    faces = []
    for outcome in sm.segment_files(directory, save="none", faces=True):
        if outcome.message:
            print(f"{outcome.source}: {outcome.message}", file=sys.stderr)
        faces += outcome.faces
    print(f"{len(faces)} faces")

    figure = Figure(figsize=(9, 4), layout="constrained")
    scatter_axes, histogram_axes = figure.subplots(1, 2)
    colors = np.reshape([[face[f"mean_{c}"] for c in "rgb"] for face in faces], (-1, 3)) / 255
    hues, lightnesses = ([face[key] for face in faces] for key in ("hue_angle", "lab_l"))
    scatter_axes.scatter(hues, lightnesses, c=colors, edgecolors="gray")
    scatter_axes.set(xlabel="Hue angle (degrees; red to yellow)", ylabel="Lightness L*")
    histogram_axes.hist([face["ita"] for face in faces], bins=range(-90, 91, 10))
    histogram_axes.set(xlabel="Individual typology angle (degrees; dark to light)", ylabel="Faces")
    return figure


if __name__ == "__main__":
    if len(sys.argv) != 3 or Path(sys.argv[2]).exists():
        sys.exit("usage: plot_skin_tones.py DIRECTORY OUTPUT, where OUTPUT does not exist yet")
    plot_skin_tones(sys.argv[1]).savefig(sys.argv[2])
