# The attention-PCA study. Each job uses one thread, so that they run side by side.


use rule stage as pca_landscapes with:
    """Critical points, the risk's contours, and the flows beside Oja's."""
    output:
        entry("pca_landscapes"),
    resources:
        mem_mb=4000,
        runtime=60,


use rule stage as pca_training with:
    """Train softmax and linear heads on Gaussian prompts."""
    output:
        entry("pca_training"),
    resources:
        mem_mb=4000,
        runtime=240,
        gpu=gpus,


use rule pca_training as pca_wishart with:
    """Train a head across spiked Wishart covariances."""
    output:
        entry("pca_wishart"),


use rule pca_training as pca_sweeps with:
    """Train at several lengths and dimensions."""
    output:
        entry("pca_sweeps"),


use rule pca_training as pca_limits with:
    """How a finite prompt approaches the infinite one."""
    output:
        entry("pca_limits"),


use rule stage as pca_table with:
    """Train the three heads on a user's table, or find its components alone."""
    output:
        entry("pca_table"),
    resources:
        mem_mb=8000,
        runtime=60,
        gpu=gpus,
