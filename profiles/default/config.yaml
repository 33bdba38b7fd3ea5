# A result's path names its content, so a result that exists is valid whatever its date.
rerun-triggers: [input]
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
quiet: [reason, host]
