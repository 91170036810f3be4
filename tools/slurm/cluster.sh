#!/usr/bin/env bash
# Run a command beside a Slurm cluster of one node, which ends with it.
# Usage, as root, with Debian's slurm-wlm and iproute2 installed: tools/slurm/cluster.sh COMMAND...
#
# The daemons get namespaces of their own. Their only network is a loopback device, so nothing can reach
# them, and the kernel ends them all when the command ends.
set -euo pipefail

if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

hostname localhost
ip link set lo name ib0  # the interface of the manual's example
ip link set ib0 up
ip address add 127.0.1.1/8 dev ib0  # with 127.0.0.1 alone, Slurm's look-ups find no address at all

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node"

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --log-file "$state/munge.log" --seed-file "$state/munge.seed"

# The node claims enough CPUs and memory for the manual's jobs, whatever the machine has.
# Tracking by process group kills what a job's script leaves behind, as real clusters do by cgroup.
export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=40000
PartitionName=all Nodes=localhost Default=YES MaxTime=INFINITE State=UP
END
slurmctld
slurmd

for _ in $(seq 30); do
    if [ "$(sinfo --noheader --format=%T)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail "$state"/*.log >&2
echo "the node did not come up" >&2
exit 1
