"""Fixtures that write a small made-up cache, and render the report from it without any model."""

import json
import math
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from attention_spectra.core.tsv import write_table
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.report.page import render_page
from attention_spectra.report.provenance import provenance
from attention_spectra.report.rows import PUBLISHED_COLUMNS, gather_claims, read_rows

WORDS = ["<b>", "$x$", "</script>", "=1+1", "NA", "007"]
SUBJECTS = {"</script><b>$x$ on ring": 6, "=1+1 on a triangle": 3, "large" * 30: 200}


def ring_frames(count, own_words=False, layers=3, reach=1):
    """Return the `explorer.tsv` of a ring, whose nodes are scrambled at layer 0.

    There are two windows. The first is the opening list, and lacks node 0.
    """
    rng, angles = np.random.default_rng(count), np.arange(count) * 2 * np.pi / count
    frames = []
    for layer in range(layers):
        for start, context in ((0, 50), (1800, 2000)):
            noise = rng.normal(size=(2, count)) * (2 - layer) / layers
            x, y = (np.array([np.cos(angles), np.sin(angles)]) + noise).round(3)
            opening = context == 50
            alignment = 0.25 * (layer + 1) - (0 if own_words else 0.01)
            if opening:
                x[0] = y[0] = np.nan
            columns = {"layer": layer, "start": start, "context": context, "opening": opening}
            columns |= {"scored": layer == 2, "x": x, "y": y, "chance": 0.4, "chance_99": 0.7}
            columns["alignment"] = math.nan if opening else alignment
            if own_words:
                columns |= {"own_x": y, "own_y": x, "own_chance": 0.3, "own_chance_99": 0.6}
                columns["own_alignment"] = columns["alignment"] / 5
            frames.append(pd.DataFrame(columns))
    steps = np.r_[-reach:0, 1 : reach + 1]
    nodes = {
        "label": [*WORDS, *(f"w{node}" for node in range(count))][:count],
        "shade": np.linspace(0, 1, count),
        "neighbours": [" ".join(map(str, (node + steps) % count)) for node in range(count)],
    }
    return pd.concat(frames, ignore_index=True).join(pd.DataFrame(nodes))


def add_section(cache, index, study, subject, figure, claims):
    """Write one subject's tables and figures into the cache, and return its section."""
    tables, drawing = cache / f"metrics/s{index}", cache / f"figures/s{index}"
    for folder in (tables, drawing):
        folder.mkdir(parents=True)
        metadata = {"packages": {"numpy": f"2.{index % 2}"}, "seconds": 1.0}
        (folder / "job.json").write_text(json.dumps(metadata))
    Image.new("RGB", (1540, 600), "#dde").save(drawing / f"{figure}.png")
    (drawing / f"{figure}.pdf").write_bytes(b"%PDF" + bytes(range(index, 256)))
    (drawing / f"{figure}.rst").write_text("A <b>title</b>\n\nA question?\n\nWhat is drawn.")
    write_table(drawing / f"{figure}.tsv", pd.DataFrame({"word": WORDS, "é": index}))
    words = {"placement": [0, 0, 1], "node": ["<b>", "=1+1", "x"], "word": ["$x$", "NA", "later"]}
    write_table(drawing / "words.tsv", pd.DataFrame(words))
    numbers = {"measured": 0.8125, "low": 0.75, "high": math.inf, "null": math.nan}
    numbers |= {
        "control": 0.5,
        "replicates": 3,
        "note": "The <b> control ties",
        "points": ".7 .8 .9",
    }
    table = pd.DataFrame(claims, columns=["claim", "case", "verdict"])
    table["finding"] = table["claim"].map({"denoising": "noise_robustness"}).fillna(figure)
    for name in set(table["finding"]) - {figure}:
        for file in list(drawing.glob(f"{figure}.*")):
            shutil.copy(file, file.with_stem(name))
    write_table(
        tables / "claims.tsv", table.assign(statement="It is so", criterion="<1", **numbers)
    )
    return {
        "study": study,
        "subject": subject,
        "folder": f"{study}/s{index}",
        "findings": {name: f"findings/{study}/{name}.py" for name in table["finding"]},
        "attachments": ["words.tsv"] if index == 0 else [],
        "drawing": f"figures/s{index}",
        "tables": f"metrics/s{index}",
        "lineage": [f"figures/s{index}", f"metrics/s{index}", "probe/absent"],
    }


@pytest.fixture
def large_run(tmp_path, report):
    """Return a function that renders a report whose pictures and PDFs do not compress.

    The first two subjects are in the explorer, with 1000 nodes each.
    """

    def render(subjects, cases, **limit):
        cache, rng, sections = tmp_path / "cache", np.random.default_rng(0), []
        claims = [("graph-geometry", f"case {case}", "fails") for case in range(cases)]
        for index in range(subjects):
            sections.append(add_section(cache, index, "graph", f"東{index}", "geometry", claims))
            files = cache / f"figures/s{index}"
            noise = rng.integers(256, size=(300, 300, 3), dtype=np.uint8)
            Image.fromarray(noise).save(files / "geometry.png")
            (files / "geometry.pdf").write_bytes(rng.bytes(900_000 if index else 21_000_000))
            if index < 2:
                frames = ring_frames(1000, own_words=True, layers=8, reach=20)
                write_table(cache / f"metrics/s{index}/explorer.tsv", frames)
        write_table(
            cache / "rows.tsv", gather_claims(sections, [cache / s["tables"] for s in sections])
        )
        page = render_page(
            cache, sections, read_rows(cache), report.provenance, [("a", "b")], [], **limit
        )
        path = tmp_path / "report.html"
        path.write_text(page, encoding="utf-8")
        return path

    return render


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    sections = []
    for index, (subject, count) in enumerate(SUBJECTS.items()):
        claims = [("graph-geometry", "", "holds")]
        if index == 0:
            claims.append(("denoising", "", "fails"))
        sections.append(add_section(cache, index, "graph", subject, "geometry", claims))
        write_table(
            cache / f"metrics/s{index}/explorer.tsv", ring_frames(count, own_words=index == 0)
        )
    claims = [("oja-equivalence", case, "inconclusive") for case in ("ring", "tree")]
    sections.append(add_section(cache, 3, "extended", "gpt2", "oja", claims))
    (cache / "metrics/s0/notices.txt").write_text("The word <b> was kept\n")
    table = gather_claims(sections, [cache / section["tables"] for section in sections])
    write_table(cache / "rows.tsv", table)
    write_table(cache / "claims.tsv", table[PUBLISHED_COLUMNS])
    rows = read_rows(cache)
    jobs = sorted({job for section in sections for job in section["lineage"]})
    run_provenance = provenance(cache, jobs, {"graphs": ["<b>.csv"]}, "all", LIBRARY.parents[2])
    edges = [("probe", "metrics"), ("metrics", "figures"), ("figures", "page")]
    path = cache / "report.html"
    page = render_page(cache, sections, rows, run_provenance, edges, [cache / "claims.tsv"])
    path.write_text(page, encoding="utf-8")
    return SimpleNamespace(
        path=path, cache=cache, rows=rows, provenance=run_provenance, words=WORDS, subjects=SUBJECTS
    )
