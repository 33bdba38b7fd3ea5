#!/usr/bin/env bash
# with_slurm.sh FOLDER COMMAND...: runs the command beside a one-node Slurm that lives in FOLDER.
# Namespaces of its own give it no network but loopback, and end its daemons when it ends.
set -euo pipefail
if [[ $$ != 1 ]]; then
    exec unshare --net --uts --mount --pid --mount-proc --fork --kill-child bash "$0" "$@"
fi
state=$1
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, Slurm's address look-ups find nothing
mkdir -p "$state/spool"
mount --bind "$state" /etc/slurm # seen by these processes alone; jobs do not inherit SLURM_CONF
cat >"$state/slurm.conf" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000 Gres=gpu:pretend:1
PartitionName=small Nodes=localhost Default=YES
PartitionName=cards Nodes=localhost
EOF
echo "Name=gpu Type=pretend File=/dev/null" >"$state/gres.conf"
(umask 077 && head -c 1024 /dev/urandom >"$state/munge.key")
munged --force --socket="$state/munge.socket" --key-file="$state/munge.key" \
    --log-file="$state/munged.log" --pid-file="$state/munged.pid" --seed-file="$state/munged.seed"
slurmctld
slurmd
for _ in {1..60}; do
    [[ $(sinfo --noheader --format=%T) == idle ]] && break
    sleep 1
done
"$@"
scontrol show jobs --oneliner >"$state/jobs.txt"
