"""`Study`: the results of a run as one object, whether the pipeline or `study` made them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import stored_files
from attention_spectra.core.digests import content_digest
from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import InputError, listed
from attention_spectra.core.record import Record, load_record
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import drawn, load_finding
from attention_spectra.findings.sources import Source, load_source
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.names import did_you_mean
from attention_spectra.plots.booktabs import DEFAULT_COLUMNS, comparison_tex
from attention_spectra.plots.theme import finish


@dataclass(frozen=True)
class StoredSubject:
    """A model on a graph, with the cache entries that hold its walks and records."""

    params: Mapping[str, Any]  # the fields of a `SourceParams`
    entries: Sequence[Path]
    seed: int

    @property
    def title(self) -> str:
        return f"{self.params['model']} on {self.params['graph']}"

    @property
    def names(self) -> list[str]:
        return [self.title, self.params["model"]]

    def open(self) -> Source:
        source = load_source(self.params, self.entries, self.seed)
        assert isinstance(source, Source)
        return source


@dataclass(frozen=True)
class StoredSection:
    """Some findings about some subjects: a section of the report."""

    title: str
    params: Mapping[str, Any]  # the fields of a `TablesParams`
    tables: Callable[[], Path]  # returns the entry with the findings' tables, which it may make

    @property
    def findings(self) -> list[str]:
        return list(self.params["findings"])

    @property
    def names(self) -> list[str]:
        """What a user may call it: its title, its graph, or its subject if it has only one."""
        first, *others = self.params["sources"]
        return [self.title, first["graph"]] + ([] if others else [first["model"]])

    def file_of(self, finding: str) -> Path:
        built_in = self.params["findings"][finding]
        return LIBRARY / built_in if built_in else Path(self.params["file"])


class Study:
    """What `study` and `load_run` return: a run's verdicts, scores, records and figures.

    A subject is a model on a graph, such as "gpt2 on ring-10". With one graph, "gpt2" is enough.
    For the figures `comparison` and `checkpoints`, name the graph. After `study`, a table or a
    figure is computed when it is first asked for.

    Example:
        >>> results = study("openai-community/gpt2", "ring-6", length=100, placements=4)
        >>> results.subjects
        ['gpt2 on ring-6']
        >>> results.record("gpt2", "shuffled", placement=3).walks.shape  # (walk, position)
        (1, 100)
        >>> results.plot("geometry", panel="c", heading=False).savefig("panel.pdf")
    """

    def __init__(
        self,
        subjects: Sequence[StoredSubject],
        sections: Sequence[StoredSection],
        table: Callable[[str], pd.DataFrame],
        asked_for_noise: bool = False,
    ) -> None:
        self._subjects, self._sections, self._table = subjects, sections, table
        self._asked_for_noise = asked_for_noise

    @cached_property
    def measures(self) -> pd.DataFrame:
        """`measures.tsv`: the scores by subject, condition, placement, layer and window."""
        return self._table("measures")

    @cached_property
    def claims(self) -> pd.DataFrame:
        """`claims.tsv`: a verdict, with its numbers, for each claim and subject."""
        return self._table("claims")

    @property
    def subjects(self) -> list[str]:
        """Each is a model on a graph. Where one is asked for, the model's name is enough."""
        return list(dict.fromkeys(subject.title for subject in self._subjects))

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(dict.fromkeys(name for section in self._sections for name in section.findings))

    def __repr__(self) -> str:
        return f"<Study of {listed(self.subjects, 4) or 'no graph'}; {len(self.figures)} figures>"

    def record(
        self, subject: str | None = None, condition: str = "clean", placement: int = 0
    ) -> Record:
        """A subject's record, by default the first's.

        The conditions are those of `measures`, and those of your findings' designs.
        """
        # A subject is listed again for each finding that has designed conditions for it.
        title = _choose(list({each.title: each for each in self._subjects}.values()), subject).title
        files: dict[str, dict[str, Path]] = {}
        for stored in self._subjects:
            if stored.title == title:
                files = _record_files(stored.open()) | files
        if condition not in files:
            raise InputError(f"condition: {title} has only {listed(sorted(files), 20)}")
        if str(placement) not in files[condition]:
            last = len(files[condition]) - 1
            raise InputError(f"placement: give a whole number from 0 to {last}")
        return load_record(files[condition][str(placement)])

    def scores(
        self, graph: str | Sequence[str] | None = None, noisy: bool | None = None
    ) -> pd.DataFrame:
        """`scores.tsv`: the subjects' scores and their paired differences.

        `graph` names one graph or a list of them, by default the first.
        `noisy` adds the rows of the noisy walks. By default it does if `study` was given `noise`.
        """
        if noisy is None:
            noisy = self._asked_for_noise
        sections = [section for section in self._sections if "comparison" in section.findings]
        if not sections:
            raise InputError("this run has no comparison: run that target, and keep its `cache/`")
        tables = []
        for name in [graph] if graph is None or isinstance(graph, str) else graph:
            section = _choose(sections, name)
            table = read_table(section.tables() / "scores.tsv")
            noisy_file = section.tables() / "noisy_scores.tsv"
            # Release 0.2 wrote neither that file nor the columns below.
            if noisy and noisy_file.is_file() and len(noisy_rows := read_table(noisy_file)):
                table = pd.concat([table, noisy_rows])
            condition, on = table.get("condition", "clean"), section.params["sources"][0]["graph"]
            tables.append(table.assign(condition=condition, graph=on))
        return pd.concat(tables, ignore_index=True)

    def latex(
        self,
        graph: str | Sequence[str] | None = None,
        columns: Sequence[str] = DEFAULT_COLUMNS,
        condition: str = "clean",
    ) -> str:
        """One condition's `scores` as a `booktabs` table.

        `columns` are any of `context`, `layer` and the scores, in the order that they are to have.
        """
        scores = self.scores(graph, noisy=True)
        if condition not in set(scores["condition"]):
            raise InputError(f"condition: give one of {listed(list(scores['condition'].unique()))}")
        return comparison_tex(scores[scores["condition"] == condition], columns)

    def table(self, name: str, subject: str | None = None) -> pd.DataFrame:
        """The table from which one of `figures` is drawn. `subject` is as for `plot`."""
        return read_table(self._section(name, subject).tables() / "figures" / f"{name}.tsv")

    def plot(
        self,
        name: str,
        subject: str | None = None,
        width: float | None = None,
        *,
        panel: str | None = None,
        heading: bool = True,
    ) -> Figure:
        """One of `figures`. It shows itself in a notebook, and has `savefig`.

        Args:
            name: The figure's.
            subject: A subject or a graph. By default the first that has the figure.
            width: In inches.
            panel: The letter of the one panel to draw.
            heading: Whether the subject and any headings are written above it.
        """
        section = self._section(name, subject)
        if width is not None and not (isinstance(width, int | float) and 3 <= width <= 20):
            raise InputError("width: give inches, from 3 to 20")
        finding = load_finding(section.file_of(name))
        figure = drawn(finding, self.table(name, subject), width or "auto", panel, heading)
        remark = (section.tables() / "remark.txt").read_text(encoding="utf-8")
        finish(figure, name, section.title + remark if heading else "")
        return figure

    def _section(self, figure: str, subject: str | None) -> StoredSection:
        if figure not in self.figures:
            known = did_you_mean(figure, self.figures)
            raise InputError(f"there is no figure `{figure}`: {known}")
        return _choose([each for each in self._sections if figure in each.findings], subject)


Choice = TypeVar("Choice", StoredSubject, StoredSection)


def _choose(choices: Sequence[Choice], name: str | None) -> Choice:
    """The one choice that has this name, or without a name the first."""
    matches = [choice for choice in choices if name is None or name in choice.names]
    if not matches or (name is not None and len(matches) > 1):
        titles = listed([choice.title for choice in matches or choices]) or "none in this run"
        raise InputError(f"subject: {name!r} does not name one; the choices are {titles}")
    return matches[0]


def _record_files(source: Source) -> dict[str, dict[str, Path]]:
    """A subject's files of records, by condition and placement."""
    files: dict[str, dict[str, Path]] = {}
    for file in stored_files(source.record_folders):
        condition, _, placement = file.stem.rpartition(".")
        files.setdefault(condition, {})[placement] = file
    for file in stored_files(source.control_folders, "clean"):
        files.setdefault("control", {})[file.stem.rpartition(".")[2]] = file
    return files


def load_run(outdir: str | Path = "results") -> Study:
    """Open what a finished run of the pipeline left in `outdir`, as a `Study`.

    It runs no model. If `cache/` is absent, only `measures` and `claims` are there.

    Example:
        >>> run = load_run("results")
        >>> "graph-geometry" in set(run.claims["claim"])
        True
        >>> run.plot("geometry", width=3.4).savefig("geometry.pdf")
    """
    folder = Path(outdir).expanduser().resolve()
    if not all((folder / name).is_file() for name in ("measures.tsv", "provenance.json")):
        raise InputError(
            f"{outdir} has no measures.tsv, so no finished run of this release: run the pipeline "
            "with this `outdir`, which reads no stored walk again"
        )
    cache, subjects, sections = folder / "cache", {}, []
    for section in published_page(folder).get("sections", []):
        entry = cache / section["tables"]
        params = read_metadata(entry).get("params")
        if not params:
            raise InputError(f"{entry} is missing: run the pipeline again, which makes it anew")
        sections.append(StoredSection(section["subject"], params, entry.resolve))
        entries = {Path(job).name: cache / job for job in section["lineage"]}
        for source in params["sources"]:
            if source["graph"] and section["study"] != "extended":
                its_entries = [entries[job] for job in source["jobs"]]
                subject = StoredSubject(source, its_entries, params["settings"]["seed"])
                subjects[subject.title, *source["jobs"]] = subject
    tables = {name: read_table(folder / f"{name}.tsv") for name in ("measures", "claims")}
    return Study(list(subjects.values()), sections, tables.__getitem__)


def published_page(outdir: Path) -> dict[str, Any]:
    """The `PageParams` of the report in `outdir`, or {} if the cache lacks that report's entry."""
    published = content_digest(outdir / "provenance.json")
    for entry in outdir.glob("cache/page/[!.]*"):
        metadata = read_metadata(entry)
        if metadata.get("files", {}).get("provenance.json") == published:
            return dict(metadata["params"])
    return {}
