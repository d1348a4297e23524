#!/bin/sh
# For slurm.conf's PrologSlurmctld. Before a job starts, it drains each of the job's nodes whose
# fabric links are bad, and has the job requeued. A node that fabwatch is unsure of, or a daemon that
# cannot be reached, never drains anything or holds up a job.
#
# Slurm runs it with no PATH. Set FABWATCH_URL here if the daemon is on another machine.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
result=0
for node in $(scontrol show hostnames "$SLURM_JOB_NODELIST"); do
    verdict=$(timeout 5 fabwatch host "$node" 2>/dev/null)
    case $? in
    0 | 3) ;;
    1)
        scontrol update NodeName="$node" State=DRAIN Reason="fabwatch: $verdict"
        result=1
        ;;
    *) break ;;
    esac
done
exit $result
