import csv
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import small_benchmarks as small
from PIL import Image

import rzoo
from zoo.evaluation.export.latex import escape

TEXT = r"$x^2$ <b>&amp; \input 5%"
NAMES = ("=1+1", r"[a_b] $x$ 5% \bye{&} é")


def tool(name, *arguments, **options):
    if not shutil.which(name):
        pytest.skip(f"needs {name} on PATH")
    done = subprocess.run([name, *arguments], capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """Two models with the reference removed, and one with it kept."""
    root = small.fashioniq(tmp_path_factory.mktemp("exports"), images=True, texts={"dress-1": [TEXT]})
    dataset = rzoo.open_dataset("fashioniq", root)
    first, second = (small.lists_with_ranks(dataset, ranks) for ranks in ([1, 55] * 4, [1, 2] * 3 + [20, 55]))
    lists = [first, second, {key: [f"{key[0]}0", *items] for key, items in second.items()}]
    files = [small.write_json(root / f"{number}.json", one) for number, one in enumerate(lists)]
    return rzoo.compare(dict(zip((*NAMES, "kept"), files, strict=True)), dataset)


def test_the_figure_has_real_text_and_users_text_stays_text(comparison, tmp_path):
    for suffix in ("png", "svg", "pdf"):
        comparison.save_figure(tmp_path / f"figure.{suffix}", ["dress-1", "shirt-0"], count=4)
    pixels = np.asarray(Image.open(tmp_path / "figure.png").convert("RGB"))
    assert pixels.shape[1] > 1500 and (pixels == (0, 0x9E, 0x73)).all(axis=2).sum() > 5000  # the targets' frames
    drawing = ElementTree.parse(tmp_path / "figure.svg")
    assert {f"“{TEXT}”", NAMES[0], "> 50", "2"} <= {text.text for text in drawing.iterfind(".//{*}text")}
    assert len(drawing.findall(".//{*}image")) == 2 * (2 + 3 * 4)
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
    assert TEXT in tool("pdftotext", tmp_path / "figure.pdf", "-")


def test_the_plot_names_both_models_and_the_truncation(comparison, tmp_path):
    comparison.save_plot(tmp_path / "ranks.svg", method=NAMES[1])
    texts = {text.text for text in ElementTree.parse(tmp_path / "ranks.svg").iterfind(".//{*}text")}
    assert {f"Target's rank under {NAMES[1]}", "> 50", "fixed at 10: 3", "broke at 10: 1"} <= texts


def test_in_a_spreadsheet_protocols_share_no_column_and_no_cell_is_a_formula(comparison, tmp_path):
    comparison.save_table(tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["model"] for row in rows] == ["'=1+1", NAMES[1], "kept"]
    for title in list(rows[0])[4:]:
        assert len({row["protocol"] for row in rows if row[title]}) == 1
    assert rows[1]["toptee R@50 (fashioniq val, original gallery, reference removed, captions joined)"] == "50.00"


def test_the_latex_table_marks_the_best_and_the_reported_and_compiles(comparison, tmp_path):
    comparison.save_table(tmp_path / "alone.tex")
    best, tied = r"\textbf{100.00}", r"\textbf{50.00}"
    assert f"{escape(NAMES[1])} & {' & '.join([best] * 4)} & 0.00 & {tied} &" in (tmp_path / "alone.tex").read_text()
    comparison.save_table(tmp_path / "scores.tex", reported=True)
    removed, kept = (tmp_path / "scores.tex").read_text().split(r"\begin{table}")[1:3]
    assert r"clip4cir.fashioniq$^\dagger$" in removed and r"sprc.fashioniq$^\dagger$" in kept and "sprc" not in removed
    every_character = escape("".join(map(chr, range(1, 0x250))) + "猫😀α→")
    body = rf"\begin{{document}}\input{{scores}} {every_character}\end{{document}}"
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\usepackage{booktabs,graphicx}" + body)
    tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper", cwd=tmp_path)
    assert r"$x$ 5% \bye{&}" in tool("pdftotext", "-layout", tmp_path / "paper.pdf", "-")


def test_a_papers_rows_for_another_split_stand_apart(tmp_path, rzoo_cli):
    dataset = rzoo.open_dataset("cirr", small.cirr(tmp_path))
    file = small.write_json(tmp_path / "mine.json", small.lists_with_ranks(dataset, (1, 2, 3)))
    rzoo_cli("eval", "cirr", tmp_path, "--model", file, "--table", tmp_path / "scores.tex", "--reported")
    val, test = (tmp_path / "scores.tex").read_text().split(r"\begin{table}")[1:3]
    assert "cirr val" in val and "mine &" in val and "cirr test1" in test and "mine" not in test
