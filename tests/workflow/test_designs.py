"""A user's finding with a design of its own, through Snakemake."""

import pandas as pd
from study import jobs_in

from attention_spectra import load_run

FINDING = '''"""Mine

What happens?

A line.
"""
import pandas as pd
from helpers import LONG
from attention_spectra.findings import Walks, edit_states, panels

def design(graph, placement, rng, settings):
    walk, shift = rng.integers(6, size=40), rng.normal()
    shifted = edit_states(1, lambda states, walk: states + shift)
    return {"plain": Walks(rng.integers(6, size=LONG)), "moved": Walks(walk, [(9, 40)], shifted)}

def measure(sources, settings):
    (source,) = sources
    return pd.DataFrame({"condition": source.conditions}), None

def draw(table):
    figure, grid = panels(1, 2)
    for axes in grid:
        axes.plot(table["condition"], color="red")
    return figure
'''


def test_a_design_reads_its_own_walks_and_after_an_edit_only_those_that_changed(fresh):
    finding, helpers = fresh.folder / "mine.py", fresh.folder / "helpers.py"
    finding.write_text(FINDING)
    helpers.write_text("LONG = 50")
    fresh.configure(findings=["mine.py"], figures={"panels": ["mine.b"], "headings": False})
    assert not {"walks", "controls", "probe_metrics"} & set(jobs_in(fresh.run("mine")))
    assert fresh.tokens_read() == 2 * (51 + 41)
    figures = fresh.results / "figures" / "findings" / "mine"
    assert list(pd.read_csv(figures / "mine.tsv")["condition"]) == ["moved", "plain"]
    assert (figures / "mine.b.pdf").is_file()
    assert load_run(fresh.results).record("tiny", "moved").windows.tolist() == [[9, 40]]

    finding.write_text(FINDING.replace("red", "blue").replace("import pandas", "\nimport pandas"))
    helpers.write_text("LONG = 60")
    fresh.run("mine")
    assert fresh.tokens_read() == 2 * 61

    finding.write_text(FINDING.replace("size=40", "sise=40"))
    refusal = fresh.run("mine", succeeds=False)
    assert "mine.py: `design` fails (TypeError" in refusal and "Traceback" not in refusal
    fresh.run("prune_records")
    assert len(list(fresh.results.glob("cache/store/*/*/record.npz"))) == 6
