"""Makes the walks that a finding's design asks for, or pairs the clean walks with `arms`."""

from attention_spectra.pipeline.execute.designs import trials_of
from attention_spectra.pipeline.execute.graph_files import save_trials
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import WalksParams


def main(task: Task[WalksParams]) -> None:
    save_trials(task.output, trials_of(task.job, task.folders, task.workspace))
