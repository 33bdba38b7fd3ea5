"""Chooses the device on which a job trains a head or a small transformer."""

import torch

from attention_spectra.core.device import choose_device, device_name
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.pca import OnDevice
from attention_spectra.pipeline.params.training import TrainParams


def training_device(task: Task[OnDevice | TrainParams]) -> torch.device:
    """Resolve the job's `device`, and note it in the job's metadata for the report."""
    device = choose_device(task.params.device)
    task.metadata["source"] = {"device": device_name(device), "dtype": "float32"}
    return device
