"""Images as rows: how they are found, their copies and sources, and what is written of them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from dataset_audit import AuditError, audit, fix, prepare, split
from pictures import encoded, gallery, kind, picture, saved
from tables import findings, warnings_of


def cropped(image, share):
    return image.crop(
        (image.width * share, image.height * share, image.width * (1 - share), image.height * (1 - share))
    )


def turned(image, orientation=6):
    tags = Image.Exif()
    tags[274] = orientation
    stored = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}[orientation]
    return encoded(image.transpose(stored), exif=tags)


def half_transparent(image):
    image.putalpha(230)
    return encoded(image, "PNG")


EDITS = {
    "resized": lambda image: image.resize((80, 60)),
    "recompressed": lambda image: encoded(image, quality=25),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "cropped": lambda image: cropped(image, 0.06),
    "cropped on one side": lambda image: image.crop((8, 0, 128, 92)),
    "mirrored": ImageOps.mirror,
    "grey": lambda image: image.convert("L"),
    "palette": lambda image: encoded(image.quantize(128), "GIF"),
    "alpha": half_transparent,
    "CMYK": lambda image: image.convert("CMYK"),
    "16-bit": lambda image: encoded(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 16), "PNG"),
    **{f"orientation {each}": lambda image, each=each: turned(image, each) for each in range(2, 9)},
}


@pytest.mark.parametrize("edit", EDITS)
def test_altered_copies_are_found_across_a_split(edit):
    test = gallery(
        [*range(12), *range(200, 240)], lambda seed: EDITS[edit](picture(seed)) if seed < 12 else picture(seed)
    )
    (finding,) = findings("train-test-overlap", gallery(range(120)), test)
    assert (finding.severity, sorted(row.number for row in finding.rows)) == ("error", [*range(12)])


def test_signs_that_differ_in_one_figure_are_no_copies():
    def sign(seed):
        draw = ImageDraw.Draw(image := Image.new("RGB", (128, 128), "grey"))
        draw.ellipse([6, 6, 122, 122], "white", "red", 12)
        draw.text((64, 64), str(seed), "black", anchor="mm", font_size=48)
        return image

    assert findings("near-duplicates", gallery(range(10, 100), sign)) == []


def test_slices_that_share_a_strong_outline_are_no_copies():
    def scan(seed):
        inside = Image.blend(picture(seed // 2 + 500), picture(seed), 0.5)
        image = ImageEnhance.Contrast(inside).enhance(0.3)
        ImageDraw.Draw(image).rectangle([seed // 2 % 6 * 5 + 18, seed // 12 * 4 + 14, 108, 80], None, "white", 5)
        return image

    assert findings("near-duplicates", gallery(range(60), scan)) == []


def test_copies_within_train_and_their_labels():
    copies = gallery(range(20), lambda seed: picture(seed).resize((100, 75)))
    copies.loc[:4, "label"] = "fox"
    table = pd.concat([gallery(range(150)), copies, gallery(range(100, 115))])
    found = {each.rule: each.rows_affected for each in audit(table, select="duplicates").findings}
    assert found == {"duplicate-rows": 15, "near-duplicates": 20, "conflicting-labels": 10}
    seeds = np.r_[0:150, 0:20, 100:115]
    train, test = split(table.reset_index(drop=True))
    assert set(seeds[train.index]).isdisjoint(seeds[test.index])


def frame(number):
    """Ten frames of each scene, in which much changes."""
    return Image.blend(picture(5000 + number // 20 * 2 + number % 2), picture(number), 0.27)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        (lambda n: f"clip{n // 20}_{n % 20}.jpg", "stems"),
        (lambda n: f"take {n // 20}/{n % 20}.jpg", "folders"),
        (lambda n: f"IMG_{n:04}.jpg", "nearly the same view"),
    ],
)
def test_frames_of_one_scene_are_a_source_and_stay_together(name, how, cli):
    scenes = {path.resolve(): (n // 20, n % 2) for n, path in enumerate(saved("clips", range(300), frame, name))}
    (finding,) = findings("source-leakage", "clips")
    assert (finding.severity, how in finding.message) == ("warning", True)
    assert prepare("clips", out="ready").exit_status == cli("--config", "ready/dataset-audit.toml").status == 0
    train, test = (
        {scenes[Path("ready", each).resolve()] for each in pd.read_csv(f"ready/{part}.csv")["image"]}
        for part in ("train", "test")
    )
    assert len(train & test) <= (how == "nearly the same view")


def test_names_alone_make_no_source():
    saved("pets", range(200), name=lambda n: f"batch{n // 10}_{n % 10}.jpg")
    assert warnings_of("pets") == []


def test_a_few_kinds_of_view_do_not_make_sources_of_names_that_copies_share():
    saved(
        "scans/train",
        range(120),
        lambda n: frame(n % 20 + n // 60 * 20).rotate(n / 50),
        lambda n: f"v{n // 60}_{n}.jpg",
    )
    for part in ("train", "test"):
        saved(f"scans/{part}", range(500, 520), name=lambda n: f"image{n}.jpg")
    assert "stems" not in str(audit("scans", select="source-leakage"))


@pytest.mark.parametrize(
    ("folders", "sizes"),
    [
        (["Training", "Testing", "val"], [("train", 20), ("test", 20), ("valid", 20)]),
        (["data/train", "data/test"], [("train", 20), ("test", 20)]),
        (["all"], [("train", 20)]),
    ],
)
def test_class_folders_below_split_folders(folders, sizes):
    for number, folder in enumerate(folders):
        saved(f"pets/{folder}", range(20 * number, 20 * number + 20))
    Path("pets/README.md").write_text("Pets.")
    assert [(each.name, each.rows) for each in audit("pets", select="image-quality").datasets] == sizes
    assert set(prepare("pets", ignore="evaluation,balance")[0]["label"]) == {"cat", "dog"}


def test_a_class_called_train_is_no_part_and_a_flat_test_folder_has_no_labels():
    for number, name in enumerate(["train", "test_tube", "car"]):
        saved("things", range(number * 9, number * 9 + 9), name=lambda n, name=name: f"../{name}/{n}.png")
    assert sorted(set(fix("things")["label"])) == ["car", "test_tube", "train"]
    saved("pets/train", range(20)), saved("pets/test", range(20, 30), name=lambda n: f"../{n}.png")
    assert [list(each) for each in fix("pets")] == [["image", "label"], ["image"]]


def listed(rows=120):
    paths = saved("data/pets", range(rows))
    table = pd.DataFrame(
        {"file": [str(path.relative_to("data")) for path in paths], "label": list(map(kind, range(rows)))}
    )
    table.assign(file=table["file"].str.replace("/", "\\")).to_csv("data/list.csv", index=False)
    return paths


def test_a_list_starts_at_its_folder_and_so_does_what_is_written(cli):
    paths = listed()
    for path in paths[:5]:
        path.unlink()
    run = cli("data/list.csv", "--format", "json", "--flagged", "rows.csv")
    assert (run.status, run.json["findings"][0]["rows_affected"]) == (1, 5)
    assert pd.read_csv("rows.csv")["image"][0].endswith(paths[0].name)
    assert cli("prepare", "data/list.csv", "--out", "out/ready").status == 0
    written = [
        Path("out/ready", each) for part in ("train", "test") for each in pd.read_csv(f"out/ready/{part}.csv")["file"]
    ]
    assert sorted(path.resolve() for path in written) == sorted(path.resolve() for path in paths[5:])


def test_names_of_images_that_are_not_there_get_a_note():
    table = pd.DataFrame({"file": [f"{n}.jpg" for n in range(50)], "size": range(50)})
    assert "none is there" in str(audit(table, select="values"))
    assert [each.rows_affected for each in findings("image-quality", table, image="file")] == [50]


def test_a_tree_of_links_never_touches_an_image(cli):
    before = {path: path.read_bytes() for path in listed()}
    words = ["data/list.csv", "--out", "ready", "--links"]
    assert cli("split", *words).status == cli("prepare", *words, "--force", "--seed", "1").status == 0
    links = sorted(Path("ready").glob("*/*/*"))
    assert (len(links), all(link.resolve().parent.name == link.parent.name for link in links)) == (120, True)
    assert {link.name for link in Path("ready/test").glob("*/*")} == {
        Path(each).name for each in pd.read_csv("ready/test.csv")["file"]
    }
    Path("ready/train/cat/mine.jpg").write_bytes(b"mine")
    assert "more than links" in cli("prepare", *words, "--force").err
    assert before == {path: path.read_bytes() for path in before}


def test_a_shift_in_the_files_is_told():
    test = gallery(range(200, 260), lambda seed: picture(seed, (64, 48)))
    assert ("image.width",) in [each.columns for each in findings("feature-shift", gallery(range(120)), test)]


def test_the_score_is_withheld_unless_a_model_has_seen_the_images():
    table, rng = gallery([*range(200), *range(40)]).assign(age=range(240)), np.random.default_rng(0)
    report = audit(table)
    assert (report.score, "no honest score" in str(report)) == (None, True)
    assert "vision model" in next(rule.reason for rule in report.rules if rule.name == "label-noise")
    signal = rng.normal(size=240) + 1.5 * (table["label"] == "dog")
    assert audit(table.assign(embedding=list(np.c_[signal, rng.normal(size=(240, 3))]))).score.honest > 0.7
    is_copy = np.r_[0:200, 0:40] < 40
    dog = np.where(is_copy, table["label"] == "dog", 1 / (1 + np.exp(-signal)))
    score = audit(table, predictions=pd.DataFrame({"cat": 1 - dog, "dog": dog})).score
    assert score.apparent > score.honest + 0.03


def test_pictures_are_shown_only_on_request_and_change_no_finding():
    train, test = gallery(range(60)), gallery(range(50, 90))
    plain, shown = audit(train, test), audit(train, test, examples=3)
    assert [each.to_html().count("data:image/jpeg") for each in (plain, shown)] == [0, 6]
    assert [each.message for each in plain.findings] == [each.message for each in shown.findings]
    assert "jpeg" not in json.dumps(json.loads(shown.to_json())["findings"][0]["examples"])


def test_cells_as_hugging_face_stores_them():
    table = gallery([*range(60), *range(10)])
    table["image"] = [{"bytes": each, "path": f"{n}.jpg"} for n, each in enumerate(table["image"])]
    table.to_parquet("images.parquet")
    assert [
        each.rows_affected for given in (table, "images.parquet") for each in findings("duplicate-rows", given)
    ] == [10, 10]
    fix("images.parquet", drop_duplicates=True, out="out/fixed.parquet")
    assert list(pd.read_parquet("out/fixed.parquet")["image"]) == list(table["image"][:60])
    with pytest.raises(AuditError, match="bytes in a table"):
        split("images.parquet", out="parts", links=True)


def test_a_short_table_beside_class_folders_does_not_hide_them():
    saved("pets", range(40))
    Path("pets/classes.csv").write_text("name,legs\ncat,4\ndog,4\n")
    report = audit("pets", select="image-quality")
    assert (report.datasets[0].rows, "not read" in str(report) and "classes.csv" in str(report)) == (40, True)
    pd.DataFrame({"weight": range(30), "label": "cat"}).to_csv("pets/classes.csv", index=False)
    assert audit("pets", select="values").datasets[0].rows == 30


def test_paths_can_name_sources_and_still_be_images():
    for part, seeds in (("train", range(80)), ("test", range(80, 120))):
        saved(f"pets/{part}", seeds, name=lambda n: f"owner{n % 20}_{n}.jpg")[0].write_bytes(b"")
    report = audit("pets", group="image", group_pattern=r"owner\d+", select="source-leakage,image-quality")
    assert {(each.rule, each.rows_affected) for each in report.findings} == {
        ("source-leakage", 40),
        ("image-quality", 1),
    }


def test_decoded_images_in_a_frame_are_refused():
    with pytest.raises(AuditError, match="Pillow images"):
        audit(pd.DataFrame({"image": [picture(0), picture(1)], "label": ["cat", "dog"]}))
