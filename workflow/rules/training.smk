# The training study. Each job uses one thread, so that the models train side by side.


use rule stage as train with:
    """Train one small transformer on walks, and save its checkpoints."""
    output:
        entry("train"),
    resources:
        mem_mb=4000,
        runtime=120,
        gpu=gpus,


use rule stage as checkpoint_records with:
    """Run the probe on each checkpoint of one training run."""
    input:
        checkpoints=made_by("train"),
    output:
        entry("checkpoint_records"),
    threads: checkpoint_threads
    resources:
        mem_mb=8000,
        runtime=120,
        gpu=gpus,


use rule stage as training_metrics with:
    """The findings about all the training runs."""
    input:
        records=made_by("checkpoint_records"),
    output:
        entry("training_metrics"),
