"""Trains one small transformer on walks over random graphs."""

import torch
from transformers.utils import logging

from attention_spectra.llm.engine.cpu import reuse_freed_memory
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.training import TrainParams
from attention_spectra.training.loop import train


def main(task: Task[TrainParams]) -> None:
    if task.threads:
        torch.set_num_threads(task.threads)
    torch.set_flush_denormal(True)  # sharp attention makes such numbers, which are very slow
    reuse_freed_memory()
    logging.disable_progress_bar()
    train(task.params.recipe, training_device(task), task.output)
