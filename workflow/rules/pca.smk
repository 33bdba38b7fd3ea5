# The attention-PCA study. Each job uses one thread, so that they run side by side.


rule pca_landscapes:
    """Critical points, the risk's contours, and the flows beside Oja's."""
    output:
        directory(cached("pca_landscapes")),
    log:
        logged("pca_landscapes"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        job=params_of("pca_landscapes"),
    script:
        "../scripts/pca_landscapes.py"


rule pca_training:
    """Train softmax and linear heads on Gaussian prompts."""
    output:
        directory(cached("pca_training")),
    log:
        logged("pca_training"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
        gpu=gpus(),
    params:
        job=params_of("pca_training"),
    script:
        "../scripts/pca_training.py"


rule pca_wishart:
    """Train a head across spiked Wishart covariances."""
    output:
        directory(cached("pca_wishart")),
    log:
        logged("pca_wishart"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=240,
        gpu=gpus(),
    params:
        job=params_of("pca_wishart"),
    script:
        "../scripts/pca_wishart.py"


rule pca_sweeps:
    """Train at several lengths and dimensions."""
    output:
        directory(cached("pca_sweeps")),
    log:
        logged("pca_sweeps"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=240,
        gpu=gpus(),
    params:
        job=params_of("pca_sweeps"),
    script:
        "../scripts/pca_sweeps.py"


rule pca_limits:
    """How a finite prompt approaches the infinite one."""
    output:
        directory(cached("pca_limits")),
    log:
        logged("pca_limits"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
        gpu=gpus(),
    params:
        job=params_of("pca_limits"),
    script:
        "../scripts/pca_limits.py"


rule pca_table:
    """Train the three heads on a user's table."""
    output:
        directory(cached("pca_table")),
    log:
        logged("pca_table"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=60,
        gpu=gpus(),
    params:
        job=params_of("pca_table"),
    script:
        "../scripts/pca_table.py"
