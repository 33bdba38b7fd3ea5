"""A study's results as one object, whether the pipeline or `study` made them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.digests import content_digest
from attention_spectra.core.entries import read_about
from attention_spectra.core.errors import InputError, listed
from attention_spectra.core.record import Record, load_record
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import drawn, load_finding
from attention_spectra.findings.sources import Source, load_source, remark_on_words
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.sections import did_you_mean
from attention_spectra.plots.theme import finish


@dataclass(frozen=True)
class Part:
    """Some findings about some subjects: a section of the report."""

    title: str
    names: Sequence[str]  # that it answers to, besides its title
    findings: Mapping[str, Path]
    sources: Callable[[], list[Source]]
    tables: Callable[[str], Path]  # the folder that has a finding's tables
    has_records: bool = False


class Study:
    """What `study` and `load_run` return. `measures` and `claims` are data frames with the columns
    of `measures.tsv` and `claims.tsv`."""

    def __init__(self, parts: Sequence[Part], table: Callable[[str], pd.DataFrame]) -> None:
        self._parts, self._table = parts, table

    @cached_property
    def measures(self) -> pd.DataFrame:
        return self._table("measures")

    @cached_property
    def claims(self) -> pd.DataFrame:
        return self._table("claims")

    @property
    def subjects(self) -> list[str]:
        """Each is a model on a graph. Where one is asked for, the model's name is enough."""
        return [part.title for part in self._parts if part.has_records]

    @property
    def figures(self) -> list[str]:
        return list(dict.fromkeys(name for part in self._parts for name in part.findings))

    def __repr__(self) -> str:
        return f"<Study of {listed(self.subjects, 4) or 'no graph'}; {len(self.figures)} figures>"

    def record(
        self, subject: str | None = None, condition: str = "clean", placement: int = 0
    ) -> Record:
        """A subject's record, by default the first's. The conditions are those of `measures`."""
        (source,) = _chosen([part for part in self._parts if part.has_records], subject).sources()
        stems = {f.stem: f for folder in source.record_folders for f in folder.glob("*.*.npz")}
        for folder in source.control_folders:
            stems |= {f"control{f.stem.removeprefix('clean')}": f for f in folder.glob("clean.*")}
        conditions = sorted({stem.rpartition(".")[0] for stem in stems})
        if condition not in conditions:
            raise InputError(f"condition: {source.model} has only {listed(conditions)}")
        if f"{condition}.{placement}" not in stems:
            count = sum(stem.startswith(f"{condition}.") for stem in stems)
            raise InputError(f"placement: give a whole number from 0 to {count - 1}")
        return load_record(stems[f"{condition}.{placement}"])

    def scores(self, graph: str | None = None) -> pd.DataFrame:
        """The subjects' scores and paired differences on a graph, by default the first."""
        return read_table(self._comparison(graph) / "scores.tsv")

    def latex(self, graph: str | None = None) -> str:
        """`scores` as a `booktabs` table."""
        return (self._comparison(graph) / "comparison.tex").read_text(encoding="utf-8")

    def _comparison(self, graph: str | None) -> Path:
        if not (parts := [part for part in self._parts if "comparison" in part.findings]):
            raise InputError("this run has no comparison: give two subjects, and keep its `cache/`")
        return _chosen(parts, graph).tables("comparison")

    def plot(self, name: str, subject: str | None = None, width: float | None = None) -> Figure:
        """One of `figures`, for a subject or a graph: by default the first that has it.

        `width` is in inches. The figure shows itself in a notebook, and has `savefig`.
        """
        if name not in self.figures:
            raise InputError(f"there is no figure `{name}`: {did_you_mean(name, self.figures)}")
        if width is not None and not (isinstance(width, int | float) and 3 <= width <= 20):
            raise InputError("width: give inches, from 3 to 20")
        part = _chosen([part for part in self._parts if name in part.findings], subject)
        table = read_table(part.tables(name) / "figures" / f"{name}.tsv")
        figure = drawn(load_finding(part.findings[name]), table, width or "auto")
        finish(figure, name, part.title + remark_on_words(part.sources()))
        return figure


def _chosen(parts: Sequence[Part], subject: str | None) -> Part:
    found = [part for part in parts if subject in (None, part.title, *part.names)]
    if not found or (subject is not None and len(found) > 1):
        titles = listed([part.title for part in found or parts]) or "none in this run"
        raise InputError(f"subject: {subject!r} does not name one; the choices are {titles}")
    return found[0]


def load_run(outdir: str | Path = "results") -> Study:
    """Open what a finished run of the pipeline left in `outdir`. It runs no model.

    Example:
        >>> run = load_run("results")
        >>> run.measures.query("condition == 'clean'").groupby("subject").alignment.max()
        >>> run.plot("comparison", width=3.4).savefig("comparison.pdf")
    """
    folder = Path(outdir).expanduser().resolve()
    if not all((folder / name).is_file() for name in ("measures.tsv", "provenance.json")):
        raise InputError(
            f"{outdir} has no measures.tsv, so no finished run of this release: run the pipeline "
            "with this `outdir`, which reads no stored walk again"
        )
    published, cache = content_digest(folder / "provenance.json"), folder / "cache"
    pages = (read_about(entry) for entry in cache.glob("page/[!.]*"))
    runs = [page for page in pages if page.get("files", {}).get("provenance.json") == published]
    parts = [_stored_part(cache, own) for run in runs[:1] for own in run["params"]["sections"]]
    tables = {name: read_table(folder / f"{name}.tsv") for name in ("measures", "claims")}
    return Study(parts, tables.__getitem__)


def _stored_part(root: Path, section: Mapping[str, Any]) -> Part:
    tables = root / section["tables"]
    if not (params := read_about(tables).get("params")):
        raise InputError(f"{tables} is missing: run the pipeline again, which makes it anew")
    abouts, files = params["sources"], params["findings"]
    entries = {Path(job).name: root / job for job in section["lineage"]}
    about_one = bool(params["settings"].get("measures"))
    sources = partial(_stored_sources, abouts, entries, params["settings"]["seed"])
    return Part(
        section["subject"],
        [abouts[0]["model"] if about_one or not abouts[0]["graph"] else abouts[0]["graph"]],
        {name: LIBRARY / file if file else Path(params["file"]) for name, file in files.items()},
        cache(sources),
        lambda _name: tables,
        about_one,
    )


def _stored_sources(
    abouts: Sequence[Mapping[str, Any]], entries: Mapping[str, Path], seed: int
) -> list[Source]:
    sources = (load_source(own, [entries[job] for job in own["jobs"]], seed) for own in abouts)
    return [source for source in sources if isinstance(source, Source)]
