#!/bin/bash
# Set the number of workers of kubernetes.yaml's cluster, in kubectl's current namespace:
#
#   ./scale-kubernetes.sh WORKERS [CLUSTER]
#
# The operator cannot scale this cluster down: it first asks the scheduler's HTTP port, which has no
# login and is therefore closed, and it stops at that error. But it only asks when it counts more
# worker Deployments than `replicas`, so this deletes the surplus first.
set -euo pipefail

if [[ ! ${1:-} =~ ^(0|[1-9][0-9]*)$ ]]; then
    echo "usage: $0 WORKERS [CLUSTER]" >&2
    exit 2
fi
wanted=$1
cluster=${2:-dmc}

workers=$(kubectl get deployments --output name --sort-by .metadata.creationTimestamp \
    --selector "dask.org/workergroup-name=$cluster-default")
for worker in $(tail -n "+$((wanted + 1))" <<<"$workers"); do
    kubectl delete "$worker"
done
kubectl patch daskcluster "$cluster" --type merge \
    --patch "{\"spec\":{\"worker\":{\"replicas\":$wanted}}}"
