"""The default study on each public data set, on people unseen in training.

Usage: python benchmarks/studies.py [NAME...] [option=value...], such as GEAR2 model=cnn,lstm folds=5
"""

import sys

import common

import gazeveil

names = [word for word in sys.argv[1:] if "=" not in word] or common.STUDIES
extra = dict(word.split("=") for word in sys.argv[1:] if "=" in word)


def cell(row, name):
    return f"{row[name]:.2f} ({row[name + '_low']:.2f}–{row[name + '_high']:.2f})"


for name in names:
    path, options = common.study(name)
    results = gazeveil.study(path, **options | extra).results
    first, raw = results["rows"][0], results["raw"]
    chances = first["balanced_accuracy_chance"], first["reidentification_rate_chance"]
    print(f"\n### {name}\n")
    print(
        f"{results['participants']} people, {results['windows']} windows. Chance is {chances[0]:.2f} "
        f"for accuracy and {chances[1]:.2f} for re-identification. The raw data is "
        f"re-identified at {cell(raw, 'reidentification_rate')}, across {results['reidentification_across']}, with an "
        f"equal error rate of {raw['equal_error_rate']:.2f}."
    )
    for found in raw["attributes"]:
        print(f"Its {found['attribute']} is inferred at {cell(found, 'balanced_accuracy')}.")
    common.header("Model", "Its ε", "Policy at ε = 5", "Balanced accuracy", "Re-identification", "Membership AUC")
    for row in results["rows"]:
        if row["epsilon"] in (None, 5):
            measures = (cell(row, key) for key in ("balanced_accuracy", "reidentification_rate", "membership_auc"))
            common.row(
                row["model"], f"{row['model_epsilon']:g}" if row["model_epsilon"] else "none", row["policy"], *measures
            )
