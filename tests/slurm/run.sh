#!/bin/bash
# Tests `unseen sweep --slurm` on a real one-node Slurm, which this script starts and stops. It
# needs root and the packages slurmctld, slurmd, slurm-client and munge. The cluster has its own
# key, state and ports, and listens on the loopback address only: an installed one is not touched.
set -euo pipefail

unseen=$(realpath "${1:-bin/unseen}")
port=${SLURM_TEST_PORT:-16817}
work=$(mktemp -d)
chmod 755 "$work"
export SLURM_CONF=$work/slurm.conf XDG_CACHE_HOME=$work/cache
daemons=()

fail() {
  echo "FAILED: $*" >&2
  tail -n 15 "$work"/*.log "$work"/*/grid/slurm/*.log >&2 || true
  exit 1
}

wait_until() {
  for _ in $(seq 3000); do
    "$@" && return
    sleep 0.2
  done
  fail "timed out: $*"
}

stop_cluster() {
  if [ ${#daemons[@]} = 3 ] && timeout 10 scancel --me; then
    for _ in $(seq 100); do queue_is_empty || sleep 0.2; done
  fi
  kill "${daemons[@]}" 2> /dev/null || true
  wait
  rm -rf "$work"
}

start_cluster() {
  mungekey --create --keyfile "$work/munge.key"
  munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &> "$work/munged.log" &
  daemons+=($!)
  wait_until test -S "$work/munge.socket"
  mkdir "$work/state" "$work/spool"
  cat > "$SLURM_CONF" << END
ClusterName=unseen-test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=usual Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2
END
  slurmctld -D &> "$work/slurmctld.log" &
  daemons+=($!)
  slurmd -D -N localhost &> "$work/slurmd.log" &
  daemons+=($!)
  wait_until node_is_idle
}

node_is_idle() { [ "$(sinfo --noheader --partition usual --format %t 2> /dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }
running_task() { squeue --noheader --array --states running --partition usual --format %i; }
is_held_back() { [ "$(squeue --noheader --array --jobs "$1" --format %t)" = PD ]; }
has_logged() { [ "$(cat "$out"/store/*/log.jsonl 2> /dev/null | wc -l)" -ge "$1" ]; }

# Slurm holds a requeued job back for two minutes.
release() {
  wait_until is_held_back "$1"
  scontrol update JobId="$1" StartTime=now
}

sweep() { "$unseen" sweep "$work/grid.toml" --device cpu --out "$@"; }
weights() { (cd "$1/store" && sha256sum ./*/model.safetensors); }

trap stop_cluster EXIT
start_cluster
cat > "$work/grid.toml" << END
[settings]
model = "convnet"
data = "fashion-mnist:0-4"
outliers = "uniform"
ood = "fashion-mnist:8-9"
limit = 256
epochs = 40

[grid]
loss = ["ce", "sa", "tfkd"]

[[figure]]
kind = "roc"
END

echo "An unbroken sweep, on this machine"
sweep "$work/local" > /dev/null

echo "The same under Slurm, in a folder whose name a shell or sbatch could misread"
out="$work/it's 100%j \$(touch misread)"
sweep "$out" --slurm

echo "A task is pre-empted"
wait_until has_logged 3
task=$(running_task)
sbatch --quiet --partition urgent --output /dev/null --wrap true
release "$task"

echo "A task is warned of its time limit"
wait_until has_logged 20
task=$(running_task)
scancel --batch --signal USR1 "$task"
release "$task"

echo "The whole sweep is cancelled, and submitted again"
wait_until has_logged 50
scancel --me
wait_until queue_is_empty
sweep "$out" --slurm
wait_until queue_is_empty

[ "$(weights "$out" | wc -l)" = 3 ] || fail "the baseline was not shared, or a run did not finish"
[ "$(weights "$out")" = "$(weights "$work/local")" ] || fail "the weights differ"
cmp "$out/grid/report-files/table-1.csv" "$work/local/grid/report-files/table-1.csv" ||
  fail "the tables differ"
[ "$(grep -L '"resumed_from_step": 0' "$out"/store/*/result.json | wc -l)" -ge 2 ] ||
  fail "the interrupted runs did not resume"
grep -q stopped "$out"/grid/slurm/*.log || fail "the tasks left no logs"
[ ! -e misread ] || fail "the folder's name ran as a command"
echo "Passed: the same weights and table as the unbroken sweep."
