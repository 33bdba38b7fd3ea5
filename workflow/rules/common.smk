"""Plans the run, and gives every rule its inputs, output, log and params from that plan."""

import sys
from pathlib import Path

from snakemake.cli import get_argument_parser

PROJECT = Path(str(workflow.current_basedir)).parents[1]
sys.path.insert(0, str(PROJECT / "workflow" / "src"))

from attention_spectra.core.errors import InputError
from attention_spectra.plan import preflight, resources
from attention_spectra.plan.keys import LIBRARY
from attention_spectra.plan.run import plan_run


def requested_targets():
    """The report covers them, and Snakemake tells a workflow only after reading it."""
    if "snakemake" not in sys.argv[0]:
        return []
    return get_argument_parser().parse_known_args(sys.argv[1:])[0].targets


try:
    RUN = plan_run(
        config,
        PROJECT,
        requested_targets(),
        workflow.config_settings.configfiles,
    )
    preflight.check_files(RUN.plan)
except InputError as error:
    sys.exit(f"error: {error}")

PLAN = RUN.plan
ENVIRONMENT = str(PROJECT / "envs" / "cpu.yaml")


wildcard_constraints:
    job=r"[^/]+",


def cached(stage):
    return str(PLAN.outdir / "cache" / stage / "{job}")


def logged(stage):
    return str(PLAN.outdir / "logs" / stage / "{job}.log")


def folders_of(jobs):
    """A path names its content, so dates say nothing."""
    return [ancient(str(job.path)) for job in jobs]


def inputs_of(stage):
    def inputs(wildcards):
        upstream = PLAN.jobs[stage, wildcards.job].inputs
        return {name: folders_of(jobs) for name, jobs in upstream.items()}

    return inputs


def params_of(stage):
    return lambda wildcards: PLAN.jobs[stage, wildcards.job].params


def published(publications):
    return [str(path) for copy in publications for path in (copy.marker, *copy.paths)]


def sources_of(publication):
    def sources(_wildcards):
        # A target that names one result path asks for no marker, and that path may be stale.
        if not publication.marker.exists():
            workflow.dag.forcefiles.add(str(publication.marker))
        return folders_of(publication.sources)

    return sources


def published_before(publication):
    """The report comes last, because publishing it withdraws what is out of date."""
    if publication is not RUN.summary:
        return []
    earlier = [RUN.sections[section] for section in RUN.reported]
    return [ancient(path) for path in published(earlier)]


def captioned(publication, path):
    """Marks figures for `snakemake --report`."""
    if path.suffix != ".png":
        return str(path)
    return report(
        str(path),
        caption=str(LIBRARY / "report" / "captions" / f"{path.stem}.rst"),
        category=publication.folder.removeprefix("figures/"),
        labels={"figure": path.stem},
    )


def model_threads():
    """All of this machine's cores, so that one model is in memory at a time."""
    return workflow.cores


def gpus():
    return resources.gpus(PLAN.config["device"])


onstart:
    try:
        needed = {job.output[0] for job in workflow.dag.needrun_jobs() if job.output}
        preflight.check_models(PLAN, needed)
    except InputError as error:
        sys.exit(f"error: {error}")
