# Each rule asks for its own memory, time and GPUs. docs/how-to/cluster.md shows how to add your site's
# account, partitions and gres. profiles/default still applies.
executor: slurm
jobs: 50
local-cores: 2
# A network file system can take this many seconds to show one node what another wrote.
latency-wait: 60
# One failed job does not cost the others their place in the queue.
keep-going: true
# A job's own error is printed on its node, so it is shown from its log.
show-failed-logs: true
