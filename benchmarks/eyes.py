"""Pupil detection: accuracy on public images and on simulated ones, and speed beside PuRe and Pupil Labs' detector.

    python benchmarks/eyes.py [accuracy] [simulated] [speed] [memory]

The peers bring a second OpenCV, so install them without dependencies:
`pip install --no-deps cheshm pupil-detectors cysignals`. Their rows are left out if they are absent.
"""

import sys

from common import DATA, header, row, use_one_core

use_one_core()

import subprocess
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from gazeveil.eyes.detector import detect
from gazeveil.eyes.geometry import Region
from gazeveil.eyes.tracker import Tracker
from gazeveil.formats.frames import open_frames, video_writer
from gazeveil.learning.eye_confidence import is_right
from gazeveil.simulation.eyes.appearance import Appearance, Face, Imaging
from gazeveil.simulation.eyes.examples import clutter, scene, share_in_sight
from gazeveil.simulation.eyes.rendering import render
from gazeveil.simulation.eyes.sampling import Socket, video

EYES = DATA / "eyes"
VIDEOS = ("pupil_core_video/rec1_eye0.avi", "pupil_core_video/rec2_eye0.avi", "deepvog_demo/demo.mp4")
#: Errors were looked at on these subjects of InP, and on the even rows of the off-axis set. The rest is held out.
DESIGN_SUBJECTS = (4, 5, 13, 42, 52, 55, 64)
SHIFT_PX = 25

try:
    from cheshm.pupil_detectors.PuRe import detect_pupil as pure
    from pupil_detectors import Detector2D
except ImportError:
    pure = Detector2D = None


def labelled(name):
    """Each image with its part, centre and masks. InP is centred on the pupil, so a random window is cut from it."""
    rng = np.random.default_rng(1)
    for index, label in enumerate(pl.read_csv(EYES / name / "labels.csv").iter_rows(named=True)):
        window, left, top, design = np.s_[:], 0, 0, index % 2 == 0
        if name == "inp":
            (left, top), side = rng.integers(2 * SHIFT_PX + 1, size=2), 200 - 2 * SHIFT_PX
            window, design = np.s_[top : top + side, left : left + side], label["subject"] in DESIGN_SUBJECTS
        paths = [EYES / name / kind / Path(label["file"]).name for kind in ("images", "pupil_masks", "iris_masks")]
        image, pupil, iris = (cv2.imread(str(path), 0)[window].copy() if path.exists() else None for path in paths)
        yield "design" if design else "held out", image, (label["cx"] - left, label["cy"] - top), pupil, iris


def overlap(found, truth):
    return None if truth is None else (found & (truth > 0)).sum() / (found | (truth > 0)).sum()


def distance(ellipse, centre):
    return np.inf if ellipse is None else float(np.hypot(ellipse.x_px - centre[0], ellipse.y_px - centre[1]))


def pure_distance(image, centre):
    """The better of PuRe's answers on the image as it is and with its contrast stretched is scored, per data set."""
    low, high = np.percentile(image, [1, 99])
    stretched = np.clip((image - low) * 255 / (high - low), 0, 255).astype(np.uint8)
    answers = [pure and pure(version) for version in (image, stretched)]
    return [float(np.hypot(*np.subtract(answer["ellipse"][0], centre))) if answer else np.inf for answer in answers]


def calibration(title, confidence, right):
    header(title, "Images", "Mean confidence", "Right")
    for low, high in pairwise((0.3, 0.5, 0.8, 0.95, 1.0)):
        if (chosen := (confidence > low) & (confidence <= high)).any():
            row(f"{low}-{high}", chosen.sum(), f"{confidence[chosen].mean():.0%}", f"{right[chosen].mean():.0%}")


def accuracy():
    header("Images", "Part", "Count", "5 px", "2 px", "No answer", "Pupil IoU", "Iris IoU", "PuRe 5 px", "PuRe 2 px")
    answered = []
    for name in ("offaxis", "inp"):
        rows = []
        for part, image, centre, pupil, iris in labelled(name):
            eye = detect(image)
            mask, error = eye.geometry.mask(image.shape) if eye.geometry else 0 * image, distance(eye.pupil, centre)
            overlaps = overlap(mask == Region.PUPIL, pupil), overlap(mask >= Region.IRIS, iris)
            rows.append((part, error, *overlaps, *pure_distance(image, centre)))
            if eye.pupil:
                answered.append((eye.confidence, error < 0.05 * eye.iris.major_px))
        columns = ["part", "error", "pupil", "iris", "raw", "stretched"]
        table = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
        peer = max(("raw", "stretched"), key=lambda column: (table[column] <= 5).sum())
        for part in ("design", "held out", "all"):
            some = table if part == "all" else table.filter(part=part)
            ours, theirs = ([f"{(some[column] <= px).mean():.1%}" for px in (5, 2)] for column in ("error", peer))
            overlaps = (f"{some[column].mean():.2f}" if some[column].count() else "-" for column in ("pupil", "iris"))
            missing = f"{some['error'].is_infinite().mean():.1%}"
            row(name, part, len(some), *ours, missing, *overlaps, *(theirs if pure else "--"))
    calibration("Confidence, real", *np.array(answered).T)


def simulated():
    rng, answered = np.random.default_rng(2026), []
    kinds = {kind: [] for kind in ("dark pupil", "bright pupil", "glasses")}
    for _ in range(2000):
        image, truth = scene(rng, 240)
        if (eye := detect(image)).pupil:
            answered.append((eye.confidence, is_right(eye.pupil, truth)))
    calibration("Confidence, simulated", *np.array(answered).T)
    header("Simulated, 240 x 320", "Found", "Centre, median px", "95th centile", "Glint, median px", "Openness error")
    for kind, errors in kinds.items():
        while len(errors) < 300:
            truth = Socket.draw(rng, (240, 320), 45).pose(*rng.uniform(-20, 20, 2), rng.uniform(0.25, 0.55))
            imaging = Imaging(
                int(rng.integers(2**31)), 2.2 if kind == "bright pupil" else 0.15, glasses=kind == "glasses"
            )
            if share_in_sight(truth.pupil, truth, (240, 320)) == 1:
                eye = detect(render(truth, Appearance(Face.draw(rng), imaging), (240, 320), rng))
                glints = [min((np.hypot(*np.subtract(a, b)) for b in truth.glints), default=np.nan) for a in eye.glints]
                openness = abs((eye.openness or 0) - truth.lids.gap_px() / truth.iris.major_px)
                errors.append(
                    (distance(eye.pupil, (truth.pupil.x_px, truth.pupil.y_px)), [*glints, np.nan][0], openness)
                )
        centre, glint, openness = np.array(errors).T
        found = centre[np.isfinite(centre)]
        figures = np.median(found), np.percentile(found, 95), np.nanmedian(glint), np.median(openness)
        row(kind, f"{len(found) / len(centre):.1%}", *(f"{figure:.2f}" for figure in figures))
    header("Simulated, no pupil in sight", "Images", "Pupils reported", "Blinks reported")
    shut = (Socket.draw(rng, (192, 192)).pose(closure=1) for _ in range(500))
    for name, eyes in (
        ("shut eyes", [detect(render(truth, Appearance.draw(rng), (192, 192), rng)) for truth in shut]),
        ("clutter", [detect(clutter(rng, (192, 192))) for _ in range(500)]),
    ):
        row(name, len(eyes), sum(eye.pupil is not None for eye in eyes), sum(eye.blink for eye in eyes))


def race(name, images, ours, peer_name, theirs):
    """CPU milliseconds a frame: the best of three rounds, taken in turns."""
    sides, times = [ours, theirs] if pure else [ours], [[], []]
    for _ in range(3):
        for make, taken in zip(sides, times, strict=False):
            run = make()
            run(images[0])
            start = time.process_time()
            for image in images:
                run(image)
            taken.append((time.process_time() - start) / len(images) * 1e3)
    mine, peer = min(times[0]), min(times[1], default=np.nan)
    row(name, f"{mine:.2f}", peer_name, f"{peer:.2f}", f"{peer / mine:.1f}x")


def speed():
    cv2.setNumThreads(1)
    header("Input", "gazeveil, ms", "Peer", "Peer, ms", "Ratio")
    for name in ("offaxis", "inp"):
        race(name, [frame.image for frame in open_frames(EYES / name / "images")], lambda: detect, "PuRe", lambda: pure)
    for name in VIDEOS:
        images = [frame.image for frame in open_frames(EYES / name)]
        race(Path(name).name, images, Tracker, "Pupil Labs", lambda: Detector2D().detect)
    header("Video", "Frames", "Pupils", "Blinks", "Pupil Labs' pupils", "Of those, also ours", "Median distance, px")
    for name in VIDEOS[:2]:
        tracker, recorded = Tracker(), pl.read_csv(EYES / name.replace(".avi", "_pupildata.csv"), infer_schema=False)
        theirs = recorded.select(pl.col("x", "y").str.strip_chars().cast(float)).rows()
        eyes = [tracker(frame.image) for frame in open_frames(EYES / name)]
        apart = np.array(
            [distance(eye.pupil, (191 - x, 191 - y)) for eye, (x, y) in zip(eyes, theirs, strict=True) if x]
        )
        counts = len(eyes), sum(eye.pupil is not None for eye in eyes), sum(eye.blink for eye in eyes), len(apart)
        row(Path(name).name, *counts, np.isfinite(apart).sum(), f"{np.median(apart):.2f}")


def memory():
    """The whole command, from start-up to the written table."""
    measured = (
        "import atexit, re; from gazeveil.cli import main; "
        "atexit.register(lambda: print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])); main()"
    )
    calm = replace(Appearance(), imaging=Imaging(noise=0.003))
    images = [image for image, _ in video(np.random.default_rng(0), 500, appearance=calm)]
    header("Simulated frames, 192 x 192", "Command, s", "Peak memory, MB")
    for count in (1000, 30_000, 120_000):
        with tempfile.TemporaryDirectory() as folder:
            with video_writer(Path(folder, "eye.mp4"), 120) as write:
                for image in islice(cycle(images), count):
                    write(image, None)
            start, command = (
                time.perf_counter(),
                [sys.executable, "-c", measured, "track", "eye.mp4", "--out", "eye.csv"],
            )
            output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
            row(count, f"{time.perf_counter() - start:.1f}", round(int(output.split()[-1]) / 1024))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, simulated, speed, memory)}
    for name in sys.argv[1:] or parts:
        if name in ("accuracy", "speed") and not EYES.is_dir():
            print(f"Skipped {name}: no images at {EYES}. Set GAZEVEIL_DATA to the folder that holds eyes/.")
        else:
            parts[name]()
