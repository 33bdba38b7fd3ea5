"""The typed parameters of each job. The plan fills them in, and the job's script reads them."""
