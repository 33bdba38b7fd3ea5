# Plans the run, checks it, and gives the rules their functions into that plan.

import atexit
import gc
import os
import sys
from functools import cache
from pathlib import Path

sys.path.insert(0, str(PROJECT / "workflow" / "src"))

from attention_spectra.core.errors import print_notices, refusing
from attention_spectra.pipeline.cache import locks
from attention_spectra.pipeline.execute import preflight
from attention_spectra.pipeline.cache import prune
from attention_spectra.pipeline.execute import resources
from attention_spectra.pipeline.console.closing import closing_lines
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.console.progress import Display
from attention_spectra.pipeline.cache.repair import clear_away_damage
from attention_spectra.pipeline.plan.run import plan_run

gc.freeze()  # going through all that is imported, again and again, is a tenth of an idle run
print_notices()
with refusing():
    RUN = plan_run(config, PROJECT, ARGUMENTS.targets, CONFIG_FILES)
    PLAN = RUN.plan
    MACHINE = Machine(PLAN.config["device"], SUBMITS or IS_SUBMITTED, USES_CONDA)
    if IS_MAIN:
        preflight.check_files(PLAN)
        locks.join_runs(Path(".snakemake"), PLAN.outdir)
        clear_away_damage(RUN, ARGUMENTS.targets, DRY_RUN)
        PENDING = RUN.pending(ARGUMENTS.targets)
        UNREAD = RUN.passes.unread(PENDING)
        if not MACHINE.cluster:
            RUN.passes.share_loading(UNREAD)
        if DRY_RUN:
            jobs = RUN.with_passes(PENDING)
            preflight.check_run(PLAN, MACHINE, jobs, UNREAD, cores(), dry_run=True)

BUILD = "cuda" if USES_CONDA and MACHINE.cuda else "cpu"
ENVIRONMENT = str(PROJECT / "envs" / f"{BUILD}.yaml")
os.environ.update(MACHINE.variables(IS_SUBMITTED) | dict(os.environ))
DISPLAY = Display()
if SHOWS_PROGRESS := WATCHED and is_outermost():
    filter_console(DISPLAY)
    atexit.register(DISPLAY.stop)


onstart:
    with refusing():
        locks.claim_outdir(PLAN.outdir)
        jobs = [
            planned(wildcards) for wildcards in wildcards_to_run("stage", "job")
        ]
        expected = preflight.check_run(
            PLAN, MACHINE, jobs, UNREAD, cores(), DRY_RUN
        )
    if expected and SHOWS_PROGRESS:
        DISPLAY.start(expected)


onerror:
    DISPLAY.stop()


onsuccess:
    DISPLAY.stop()
    announce()


def entry(stage):
    """A job's folder in the cache. Its name, `job`, is a hash of all that it depends on."""
    return directory(str(PLAN.cache / f"{{stage,{stage}}}" / "{job,[^/]+}"))


def planned(wildcards):
    if (wildcards.stage, wildcards.job) not in PLAN.jobs:
        raise WorkflowError(
            f"this config and code plan no {wildcards.stage} job {wildcards.job}: "
            "if they changed during the run, start it again"
        )
    return PLAN.jobs[wildcards.stage, wildcards.job]


def made_by(*stages):
    """An input: the entries of these rules that the plan gives to this job."""
    return lambda wildcards: folders_of(planned(wildcards).made_by(*stages))


graph_entry = made_by("family_graph", "file_graph")
table_entries = made_by(
    "probe_metrics",
    "synthetic_metrics",
    "imported_metrics",
    "compare",
    "pca_metrics",
    "experiment",
    "own_finding",
)


def passes_to_make(wildcards):
    """An input: the `probe` and `ablation` jobs for the records that the store lacks."""
    return folders_of(RUN.passes.before(planned(wildcards)))


def folders_of(jobs):
    """A path names its content, so dates say nothing."""
    return [ancient(str(job.path)) for job in jobs]


def published(publications):
    return [str(path) for copy in publications for path in (copy.marker, *copy.paths)]


def sources_of(publication):
    def sources(_wildcards):
        # A target that names one result path asks for no marker, and that path may be stale.
        if not publication.is_done:
            force(publication.marker)
        return folders_of(publication.sources)

    return sources


def published_before(publication):
    """The report comes last, because publishing it withdraws what is out of date."""
    earlier = [RUN.sections[section] for section in RUN.reported]
    return [ancient(path) for path in published(earlier) if publication is RUN.summary]


def stable_path(publication, path):
    """Snakemake must not delete a file there, which may be the user's. Figures go in its report."""
    if path.suffix != ".png":
        return update(str(path))
    return report(
        update(str(path)),
        caption=str(publication.sources[0].path.absolute() / f"{path.stem}.rst"),
        category=publication.folder.removeprefix("figures/"),
        labels={"figure": path.stem},
    )


def model_threads(_wildcards):
    return resources.model_threads(MACHINE, cores())


def model_needs(name):
    """A resource of a job that runs a language model. Each retry asks for more."""

    def amount(wildcards, threads, attempt):
        request = resources.model_request(planned(wildcards), MACHINE, threads)
        return attempt * getattr(request, name)

    return amount


def cards(wildcards, threads, rulename):
    """Slurm must not be asked for cards twice: the user's `gres` replaces our `gpu`."""
    if has_gres(rulename):
        return 0
    if (job := planned(wildcards)).script == "probe":
        return resources.model_request(job, MACHINE, threads).gpu
    return int(job.params["device"].startswith("cuda"))


def summed_up(_wildcards):
    """The sections and config of the published summary."""
    return RUN.summary.sources[-1].params


@cache
def unused():
    return prune.find_unused(PLAN.outdir, RUN.names_in_use(), prune.used_records(PLAN))


def announce():
    """The marker exists only while the published summary is this config's."""
    if was_asked_for(RUN.summary.marker) and RUN.summary.marker.exists():
        own = [section.title for section in RUN.reported if section.heading == "own"]
        print(closing_lines(PLAN.outdir, own), file=sys.stderr)


@atexit.register
def announce_if_idle():
    """Snakemake calls no handler when there is nothing to do."""
    if was_asked_for(RUN.summary.marker) and had_nothing_to_do():
        announce()
