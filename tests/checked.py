"""Plans a run and makes its early checks as the Snakefile does, but without Snakemake."""

from dataclasses import dataclass
from pathlib import Path

from attention_spectra.pipeline.execute.early_checks import check_run
from attention_spectra.pipeline.execute.lookahead import temporary_folder
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.run import Run, plan_run


@dataclass
class Checked:
    run: Run
    pending: list
    workspace: Workspace


def check_run_of(settings, target="graph_study", dry_run=True):
    run = plan_run(settings, Path(__file__).parents[1], [target])
    scratch = temporary_folder() if dry_run else None
    workspace = Workspace(run.plan.cache, scratch, writes_store=not dry_run, opens_models=False)
    pending = run.pending([target])
    check_run(
        run.plan, pending, workspace, Machine(run.plan.config["device"], False, False), dry_run
    )
    return Checked(run, pending, workspace)
