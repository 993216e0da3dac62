"""Iris recognition before and after `scrub`, what it does to the pupil, what else still identifies, and its speed.

python benchmarks/iris.py [mrgaze] [simulated] [cover] [speed]
"""

import csv
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from common import DATA, header, row, use_one_core

if "speed" in sys.argv or len(sys.argv) == 1:
    use_one_core()

import cv2
import numpy as np

import gazeveil
from gazeveil.attacks.iris import Sheet, distances, identification
from gazeveil.attacks.iris_surround import surround, surround_distances
from gazeveil.eyes.detector import detect
from gazeveil.eyes.geometry import Region
from gazeveil.formats.frames import image_bytes, open_frames, video_writer
from gazeveil.privacy.images.locating import trusted
from gazeveil.privacy.images.methods import METHODS
from gazeveil.privacy.images.replacement import replace_iris
from gazeveil.privacy.images.scrubber import Scrubber
from gazeveil.simulation.eyes.appearance import Appearance, Face, Imaging
from gazeveil.simulation.eyes.rendering import render
from gazeveil.simulation.eyes.sampling import Socket, video

EYES = DATA / "eyes"
SHAPE, PEOPLE, EACH, PAIRS = (240, 320), 40, 6, 500
#: Scrubbed copies of each frame that the averaging attacker gets.
COPIES = 6


@dataclass(frozen=True)
class Cohort:
    """A folder of images, and the person in each, in the order in which they are read."""

    name: str
    folder: Path
    person: np.ndarray


def images(folder):
    return [frame.image for frame in open_frames(folder)]


def mrgaze(work):
    with (EYES / "mrgaze/labels.csv").open() as file:
        subjects = {Path(line["file"]).name: line["subject"] for line in csv.DictReader(file)}
    folder = EYES / "mrgaze/images"
    names = [subjects[frame.file] for frame in open_frames(folder)]
    return Cohort("MrGaze", folder, np.unique(names, return_inverse=True)[1])


def simulated(work, own_iris=True):
    """Each frame has its own gaze, pupil size, lighting and slip of the headset."""
    rng, folder = np.random.default_rng(0), work / f"simulated-{own_iris}"
    folder.mkdir()
    for person in range(PEOPLE):
        socket, face = Socket.draw(rng, SHAPE, rng.uniform(48, 58)), Face.draw(rng)
        for shot in range(EACH):
            x_px, y_px, roll_deg = rng.normal([160, 120, 0], [8, 8, 3]).tolist()
            worn = replace(socket, x_px=x_px, y_px=y_px, roll_deg=roll_deg)
            geometry = worn.pose(*rng.normal(0, [10, 6]).tolist(), rng.uniform(0.28, 0.5))
            seed = int(rng.integers(2**31))
            appearance = Appearance(face if own_iris else replace(face, iris_seed=seed), Imaging(seed))
            (folder / f"{person}_{shot}.png").write_bytes(image_bytes(render(geometry, appearance, SHAPE, rng)))
    return Cohort("Simulated people", folder, np.arange(PEOPLE).repeat(EACH))


def scrubbed(cohort, method, work):
    return images(gazeveil.scrub(cohort.folder, work / cohort.name, method=method, force=True).out)


def rate(distance, person):
    """Each frame against every other. The probes may be several runs, one after another."""
    runs = len(distance) // len(person)
    itself = np.tile(np.eye(len(person), dtype=bool), (runs, 1))
    return identification(np.where(itself, np.inf, distance), np.tile(person, runs), person)


def percent(estimate):
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def dark_centre(image, pupil):
    """A second opinion on the pupil: the centre of an ellipse fitted to the darkest patch's hull."""
    y, x = np.indices(image.shape)
    radius, smooth = pupil.radius(x, y), cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1)
    level = (np.median(smooth[radius < 0.7]) + np.median(smooth[(radius > 1.1) & (radius < 1.3)])) / 2
    patches = cv2.findContours(np.uint8((smooth < level) & (radius < 1.3)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    hull = cv2.moments(cv2.convexHull(max(patches, key=cv2.contourArea))) if patches else {"m00": 0}
    return (hull["m10"] / hull["m00"], hull["m01"] / hull["m00"]) if hull["m00"] else (np.inf, np.inf)


def shifts(before, after):
    moved = np.nan_to_num(np.hypot(*(np.array(after) - np.array(before)).T), nan=np.inf, posinf=np.inf)
    return f"{np.median(moved):.2f} px; {np.mean(moved < 0.5):.0%}"


def attack(cohort, work):
    everything = images(cohort.folder)
    found = [trusted(image, detect(image)) for image in everything]
    places = [place for place, geometry in enumerate(found) if geometry is not None]
    raw, outlines, person = [everything[at] for at in places], [found[at] for at in places], cohort.person[places]
    gallery, skins = list(map(Sheet.of, raw, outlines)), list(map(surround, raw, outlines))
    plain = rate(distances(gallery, gallery), person)
    print(f"\n{cohort.name}: {len(places)} of {len(everything)} frames released, of {len(set(person))} people.")
    print(f"Chance is {plain.chance:.1%}, and {1 / len(places):.1%} for finding a frame's own original.")
    attacks = [("raw", percent(plain), "", "", "", "")]
    others = [("raw", percent(rate(surround_distances(skins, skins), person)), "", "", "")]
    for method in METHODS:
        # The attacker is given the raw frame's outlines, so a failure to segment is no protection.
        runs = [scrubbed(cohort, method, work) for _ in range(COPIES if method in ("replace", "noise") else 2)]
        runs = [[run[at] for at in places] for run in runs]
        sheets = [list(map(Sheet.of, run, outlines)) for run in runs]
        to_raw = np.vstack([distances(run, gallery) for run in sheets])
        averaged = [Sheet.mean(copies) for copies in zip(*sheets, strict=True)]
        seen = [detect(image) for image in runs[0]]
        again = [
            Sheet.of(image, eye.geometry or given) for image, eye, given in zip(runs[0], seen, outlines, strict=True)
        ]
        attacks.append((
            method,
            percent(rate(to_raw, person)),
            percent(rate(distances(again, gallery), person)),
            percent(rate(distances(sheets[0], sheets[1]), person)),
            percent(rate(distances(averaged, gallery), person)),
            percent(identification(to_raw, np.tile(np.arange(len(raw)), len(runs)), np.arange(len(raw)))),
        ))  # fmt: skip
        first, second = (list(map(surround, run, outlines)) for run in runs[:2])
        pupils = [geometry.pupil for geometry in outlines]
        tracked = [(eye.pupil.x_px, eye.pupil.y_px) if eye.pupil else (np.inf, np.inf) for eye in seen]
        others.append((
            method,
            percent(rate(surround_distances(first, skins), person)),
            percent(rate(surround_distances(first, second), person)),
            shifts([(pupil.x_px, pupil.y_px) for pupil in pupils], tracked),
            shifts(list(map(dark_centre, raw, pupils)), list(map(dark_centre, runs[0], pupils))),
        ))  # fmt: skip
    header("Iris", "Raw gallery", "Segmented anew", "Scrubbed gallery", "Copies averaged", "Own original")
    for cells in attacks:
        row(*cells)
    header("Method", "Skin, raw gallery", "Skin, scrubbed gallery", "Pupil: `track`", "Pupil: threshold")
    for cells in others:
        row(*cells)
    # Knowing the synthetic pattern exactly is the limit of both averaging and subtracting.
    flat = [replace_iris(image, at, np.zeros((2, 2))) for image, at in zip(raw, outlines, strict=True)]
    bare = list(map(Sheet.of, flat, outlines))
    header("Pattern taken out", "Raw probes", "Scrubbed probes")
    row("whole iris", percent(plain), percent(rate(distances(bare, gallery), person)))
    for name, depths in (("pupil's edge", (0, 0.12)), ("limbus", (0.85, 1))):
        known, asked = (
            [Sheet.of(image, at, depths) for image, at in zip(run, outlines, strict=True)] for run in (raw, flat)
        )
        row(name, *(percent(rate(distances(probes, known), person)) for probes in (known, asked)))


def texture_alone(work):
    """The control: people keep their lids, skin and glints, and have another iris in each frame."""
    cohort = simulated(work, own_iris=False)
    found = [(image, trusted(image, detect(image))) for image in images(cohort.folder)]
    sheets = [Sheet.of(image, geometry) for image, geometry in found if geometry is not None]
    control = rate(distances(sheets, sheets), cohort.person[[geometry is not None for _, geometry in found]])
    header("Raw, with another iris in each frame", "Chance")
    row(percent(control), f"{control.chance:.1%}")


def left_over(image, iris):
    """The share of the true `iris` mask whose pixels still reach the output, or None if the frame is withheld."""
    geometry = trusted(image, detect(image))
    if geometry is None or not iris.any():
        return None
    # A checkerboard of ±4 levels, laid on the iris, shows wherever real pixels get through.
    marks = 4 * (np.indices(image.shape).sum(axis=0) % 2 * 2 - 1) * iris
    high, low = (np.uint8(np.clip(image.clip(4, 251) + sign * marks, 0, 255)) for sign in (1, -1))
    high, low = (replace_iris(marked, geometry, np.zeros((2, 2))).astype(int) for marked in (high, low))
    return np.mean(((high - low) * np.sign(marks))[iris] >= 4)


def cover():
    """How much true iris is outside the paint, glints included."""
    rng, shares = np.random.default_rng(1), {"Simulated, any view, lighting and closure": []}
    for _ in range(400):
        socket = Socket.draw(rng, SHAPE, rng.uniform(25, 80))
        truth = socket.pose(*rng.normal(0, [18, 10]).tolist(), rng.uniform(0.2, 0.65), rng.random() ** 4)
        image = render(truth, Appearance.draw(rng), SHAPE, rng)
        shares["Simulated, any view, lighting and closure"].append(left_over(image, truth.mask(SHAPE) == Region.IRIS))
    for path in sorted((EYES / "inp/iris_masks").glob("*.png")):
        image, iris, pupil = (
            cv2.imread(EYES / "inp" / kind / path.name, 0) for kind in ("images", "iris_masks", "pupil_masks")
        )
        shares.setdefault("InP", []).append(left_over(image, (iris > 0) & (pupil == 0)))
    header("Data", "Frames", "Released", "Iris left: median", "Mean", "Frames with over 10% left")
    for name, values in shares.items():
        left = np.array([value for value in values if value is not None])
        row(name, len(values), len(left), f"{np.median(left):.1%}", f"{left.mean():.1%}", (left > 0.1).sum())


def two_eyes():
    """Two frames side by side. An iris passes if it still matches its own original."""
    header("Pairs", "Count", "Withheld", "An iris passes")
    scrubber, rng = Scrubber(continuous=False), np.random.default_rng(0)
    for name, shape in (("mrgaze", (480, 654)), ("offaxis", (640, 480)), ("inp", (200, 200))):
        if not (EYES / name).is_dir():
            continue
        frames = [image for image in images(EYES / name / "images") if image.shape == shape]
        eyes = [(frames[at], detect(frames[at]).geometry) for at in rng.permutation(len(frames))[:200]]
        eyes, withheld, passed = [eye for eye in eyes if eye[1] is not None], 0, 0
        for _ in range(PAIRS):
            pair = [eyes[at] for at in rng.choice(len(eyes), 2, replace=False)]
            released = scrubber(np.hstack([image for image, _ in pair]))
            halves = zip(np.hsplit(released.image, 2), pair, strict=True)
            withheld += released.withheld
            passed += any(distances([Sheet.of(half, raw[1])], [Sheet.of(*raw)]).item() < 0.38 for half, raw in halves)
        row(name, PAIRS, withheld, passed)


def processor_s():
    """Of this process and its finished children, so that other work on the machine does not count."""
    return sum(os.times()[:4])


def speed(work):
    rendered = work / "simulated.mp4"
    with video_writer(rendered, 120) as write:
        for image, _ in video(np.random.default_rng(0), 300, (400, 400)):
            write(image, None)
    header("Video", "Frames", "Withheld", "With other eyes", "`Scrubber`", "`gazeveil.scrub`", "Command, with start-up")
    for path in (rendered, EYES / "deepvog_demo/demo.mp4", EYES / "pupil_core_video/rec1_eye0.avi"):
        if not path.exists():
            continue
        out, scrubber = work / "out.mp4", Scrubber()
        frames = [frame.image for frame, _ in zip(open_frames(path), range(300), strict=False)]
        scrubber(frames[0])
        command = [sys.executable, "-m", "gazeveil", "scrub", path, "--out", out, "--force"]
        marks_s = [processor_s()]
        for image in frames:
            scrubber(image)
        marks_s.append(processor_s())
        result = gazeveil.scrub(path, out, force=True)
        marks_s.append(processor_s())
        subprocess.run(command, check=True, capture_output=True)
        rates = np.array([len(frames), result.frames, result.frames]) / np.diff([*marks_s, processor_s()])
        name = f"{path.name}, {frames[0].shape[1]} × {frames[0].shape[0]}"
        row(name, result.frames, result.withheld, result.with_others, *(f"{hz:.0f} frames/s" for hz in rates))


if __name__ == "__main__":
    parts = sys.argv[1:] or ["mrgaze", "simulated", "cover", "speed"]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        if "mrgaze" in parts and not (EYES / "mrgaze").is_dir():
            print(f"Skipped: MrGaze is not in {EYES}. Set GAZEVEIL_DATA to the folder that holds eyes/.")
        elif "mrgaze" in parts:
            attack(mrgaze(work), work)
        if "simulated" in parts:
            attack(simulated(work), work)
            texture_alone(work)
        if "cover" in parts:
            cover()
            two_eyes()
        if "speed" in parts:
            speed(work)
