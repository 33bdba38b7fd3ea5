"""From a config to jobs: what each job is, and where in the cache its result lies."""
