# The functions through which the rules read their files and resources from the plan.

import pickle
from functools import cache

from attention_spectra.core.entries import is_complete
from attention_spectra.pipeline.cache.prune import find_unused
from attention_spectra.pipeline.cache.records_in_use import (
    check_models_have_records,
    records_in_use,
)
from attention_spectra.pipeline.execute import resources
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES


def entry(rule):
    """An output: a job's folder in the cache. Its name, `job`, hashes all that it depends on."""
    return directory(str(PLAN.cache / f"{{stage,{rule}}}" / "{job,[^/]+}"))


def planned(wildcards):
    """The plan's job for these wildcards."""
    if (wildcards.stage, wildcards.job) not in PLAN.jobs:
        raise WorkflowError(
            f"this config and code plan no {wildcards.stage} job {wildcards.job}: "
            "if they changed during the run, start it again"
        )
    return PLAN.jobs[wildcards.stage, wildcards.job]


def pickled_job(wildcards):
    """As bytes, since a script can only import the job's classes once it has started."""
    return pickle.dumps(planned(wildcards).without_ancestors())


def entries_of(jobs):
    """A path names its content, so Snakemake is told to ignore its date."""
    return [ancient(str(job.path)) for job in jobs]


def made_by(*rules):
    """An input: the entries of these rules that the plan gives to this job."""
    return lambda wildcards: entries_of(planned(wildcards).inputs_from(*rules))


graph_entry = made_by(*GRAPH_RULES)
pca_entries = made_by(
    "pca_landscapes",
    "pca_training",
    "pca_wishart",
    "pca_sweeps",
    "pca_limits",
    "pca_table",
)
table_entries = made_by(
    "probe_metrics",
    "synthetic_metrics",
    "imported_metrics",
    "published_metrics",
    "training_metrics",
    "compare",
    "pca_metrics",
    "experiment",
    "own_finding",
)


def pass_entries(wildcards):
    """An input: the `probe` and `ablation` jobs for the records that the store lacks."""
    return entries_of(passes_before(planned(wildcards)))


def published(publications):
    """An input: the markers and files of these publications."""
    return [
        str(path)
        for publication in publications
        for path in (publication.marker, *publication.paths)
    ]


def sources_of(publication):
    """An input: the entries from which a publication copies."""

    def sources(_wildcards):
        # A target that names one result path asks for no marker, and that path may be stale.
        if not publication.was_done:
            force(publication.marker)
        if publication is RUN.summary:
            for job in TO_RESTORE:
                if not is_complete(job.path):
                    force(job.path)
        return entries_of(publication.sources)

    return sources


def published_before(publication):
    """An input: the report comes last, because publishing it withdraws what is out of date."""
    if publication is not RUN.summary:
        return []
    figures = [RUN.sections[section] for section in RUN.reported]
    return [ancient(path) for path in published(figures)]


def result_path(publication, path):
    """An output that Snakemake must not delete, since a file there may be the user's."""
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


def checkpoint_threads(wildcards):
    """A user's checkpoints may be large, so one run of them is in memory at a time."""
    return model_threads(wildcards) if planned(wildcards).params.models else 1


def model_resource(name):
    """A resource of a job that runs a language model. Each retry asks for more."""

    def amount(wildcards, threads, attempt):
        request = resources.model_request(
            planned(wildcards), WORKSPACE, MACHINE, threads
        )
        return attempt * getattr(request, name)

    return amount


def gpus(wildcards, threads, rulename):
    """Slurm must not be asked for GPUs twice, so the user's `gres` replaces our `gpu`."""
    job = planned(wildcards)
    if has_gres(rulename):
        return 0
    if job.script == "probe":
        return resources.model_request(job, WORKSPACE, MACHINE, threads).gpu
    return 1 if getattr(job.params, "device", "cpu").startswith("cuda") else 0


@cache
def unused():
    return find_unused(PLAN.outdir, RUN.names_in_use(), records_in_use(PLAN))


def unused_paths(with_records):
    """What `prune` or `prune_records` is to remove."""
    if with_records and unused().records:
        with one_line_errors():
            check_models_have_records(PLAN)
    return unused().paths(with_records)


def unused_listing(with_records):
    return unused().listing(with_records)
