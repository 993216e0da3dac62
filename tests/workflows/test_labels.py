import polars as pl

from gazeveil import Study
from gazeveil.workflows.labels import attributes, classify


def classes(values, bins=()):
    names, codes = classify(Study("s", pl.DataFrame({"y": values})), "y", bins)
    return names, codes.tolist()


def test_a_bin_includes_its_upper_edge_and_an_unused_one_is_dropped():
    assert classes(["0", "1", "2,5", "4", "10", None], (1, 2, 4)) == (
        ("up to 1", "over 2 up to 4", "over 4"),
        [0, 0, 1, 1, 2, -1],
    )


def test_classes_keep_their_natural_order():
    assert classes(["10", "2", "2.0"]) == (("2", "10"), [1, 0, 0])
    assert classes(["high", "none", "low"])[0] == ("none", "low", "high")


def test_attributes_are_what_stays_the_same_for_a_person():
    index = pl.DataFrame({"participant": list("aabbccdd"), "task": list("xyxyxyxy"), "age": list("33112244")})
    (found,) = attributes(Study("s", index), list("abcd"))
    assert (found.name, found.classes, found.of_person.tolist()) == ("age", ("up to 2.5", "over 2.5"), [1, 0, 0, 1])
