# Plans the run, and gives every rule its inputs, output, log and params from that plan.

import os
import sys
from pathlib import Path

from snakemake.cli import get_argument_parser
from snakemake.settings.types import DeploymentMethod

PROJECT = Path(str(workflow.current_basedir)).parents[1]
sys.path.insert(0, str(PROJECT / "workflow" / "src"))

from attention_spectra.core.errors import InputError
from attention_spectra.launch.locks import join_runs
from attention_spectra.plan import preflight, resources
from attention_spectra.plan.keys import LIBRARY
from attention_spectra.plan.machine import Machine
from attention_spectra.plan.run import plan_run


def command_line():
    """Snakemake names its targets and executor only after reading a workflow, or not at all."""
    typed = sys.argv[1:] if "snakemake" in sys.argv[0] else []
    arguments, _ = get_argument_parser().parse_known_args(typed)
    if arguments.profile and arguments.profile != ["none"]:
        parser = get_argument_parser(profiles=arguments.profile)
        arguments.executor = parser.parse_known_args(typed)[0].executor
    return arguments


ARGUMENTS = command_line()
try:
    RUN = plan_run(
        config,
        PROJECT,
        ARGUMENTS.targets,
        workflow.config_settings.configfiles,
    )
    # A cluster's jobs read this file again. The run that submitted them has checked and fetched.
    if workflow.is_main_process:
        preflight.check_files(RUN.plan)
        join_runs(Path(".snakemake"), RUN.plan.outdir)
    elif workflow.remote_exec:
        os.environ.setdefault("HF_HUB_OFFLINE", "1")
except InputError as error:
    sys.exit(f"error: {error}")

# Threads that spin while they wait slow a model severalfold when anything else needs a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

PLAN = RUN.plan
SUBMITS = ARGUMENTS.executor not in (None, "local", "dryrun", "touch")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
MACHINE = Machine(PLAN.config["device"], SUBMITS or workflow.remote_exec, USES_CONDA)
BUILD = "cuda" if USES_CONDA and MACHINE.cuda else "cpu"
ENVIRONMENT = str(PROJECT / "envs" / f"{BUILD}.yaml")


wildcard_constraints:
    job=r"[^/]+",


def cached(stage):
    return str(PLAN.outdir / "cache" / stage / "{job}")


def logged(stage):
    return str(PLAN.outdir / "logs" / stage / "{job}.log")


def planned(stage, wildcards):
    if (stage, wildcards.job) not in PLAN.jobs:
        raise WorkflowError(
            f"this config and code plan no {stage} job {wildcards.job}: "
            "if they changed during the run, start it again"
        )
    return PLAN.jobs[stage, wildcards.job]


def folders_of(jobs):
    """A path names its content, so dates say nothing."""
    return [ancient(str(job.path)) for job in jobs]


def inputs_of(stage):
    def inputs(wildcards):
        upstream = planned(stage, wildcards).inputs
        return {name: folders_of(jobs) for name, jobs in upstream.items()}

    return inputs


def params_of(stage):
    return lambda wildcards: planned(stage, wildcards).params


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
    return lambda _wildcards: resources.model_threads(
        MACHINE, workflow.resource_settings.cores
    )


def model_resources(stage):
    """The `resources` of a rule that runs a language model. Each retry asks for more."""

    def request(wildcards, threads):
        return resources.model_request(planned(stage, wildcards), MACHINE, threads)

    def cards(wildcards, threads, rulename):
        return 0 if has_gres(rulename) else request(wildcards, threads).gpu

    return {
        "gpu": cards,
        "mem_mb": lambda wildcards, threads, attempt: attempt
        * request(wildcards, threads).mem_mb,
        "runtime": lambda wildcards, threads, attempt: attempt
        * request(wildcards, threads).runtime,
    }


def gpus():
    wanted = resources.gpus(PLAN.config["device"])
    return lambda _wildcards, rulename: 0 if has_gres(rulename) else wanted


def has_gres(rulename):
    """Slurm must not be asked for cards twice: the user's `gres` replaces our `gpu`."""
    return "gres" in workflow.get_rule(rulename).resources


onstart:
    try:
        needed = {
            job.output[0] for job in workflow.dag.needrun_jobs() if job.output
        }
        preflight.check_models(PLAN, needed)
    except InputError as error:
        sys.exit(f"error: {error}")
    # One line for each job, where a dry run lists its files and resources.
    for each in workflow.rules:
        job = " {wildcards.job}" if "job" in each.wildcard_names else ""
        each.message = each.message or each.name + job
