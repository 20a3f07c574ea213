#!/bin/sh
# Starts the server, but not while its replicas still take it for their primary.
#
# A primary that crashed comes back with less data than they have, and they would drop theirs to
# copy it. The kubelet restarts it faster than the cluster or the operator can react, so the
# hand-over is made from here, where it is certain that the old process is dead.

nodes=/data/nodes.conf
trap 'exit 0' TERM

ask() {
  address=$1
  shift
  # shellcheck disable=SC2086 # several arguments
  timeout 2 valkey-cli -h "$address" $VALKEY_TLS_ARGS --user "$VALKEY_USER" --raw "$@" 2>/dev/null | tr -d '\r'
}

# Prints "following OFFSET", "empty", "released" or "silent" for the replica with this id and address.
standing() {
  line=$(ask "$2" CLUSTER NODES | grep myself)
  case $line in
  "$1 "*" $me "*) ;;
  "$1 "*) echo released && return ;;
  *) echo silent && return ;;
  esac
  # One that has not reached this node since it started, or lost it well before this node last wrote
  # to disk, has nothing newer than that disk.
  written=$(stat -c %Y /data/*.rdb /data/*/*.aof 2>/dev/null | sort -n | tail -n 1)
  ask "$2" INFO replication | awk -F: -v stale=$(($(date +%s) - ${written:-0} + 60)) '
    $1 == "slave_repl_offset" { offset = $2 }
    $1 == "master_link_down_since_seconds" && ($2 < 0 || $2 > stale) { empty = 1 }
    END { print offset == "" ? "silent" : empty ? "empty" : "following " offset }'
}

# One line per replica: its standing, id and address.
survey() {
  awk -v me="$me" '$4 == me { sub(/:[0-9]+@.*/, "", $2); print $1, $2 }' "$nodes" | while read -r id address; do
    echo "$(standing "$id" "$address") $id $address"
  done
}

# A ninth field means that it owned slots.
me=$(awk '$3 ~ /myself,master/ && NF > 8 { print $1 }' "$nodes" 2>/dev/null)
patience=$(($(date +%s) + ${HANDOVER_PATIENCE_SECONDS:-60}))
next_request=0
while [ -n "$me" ]; do
  replicas=$(survey)
  now=$(date +%s)
  # The most data, then the lowest id: the operator would choose the same.
  best=$(echo "$replicas" | grep ^following | LC_ALL=C sort -k2,2nr -k3,3 | awk 'NR == 1 { print $4 }')
  if [ -z "$best" ]; then
    case $replicas in *released*) break ;; *silent*) [ "$now" -lt "$patience" ] || break ;; *) break ;; esac
  elif [ "$now" -ge "$next_request" ]; then
    # A silent replica may have been elected already, and only a vote can tell.
    case $replicas in *released*) how= ;; *silent*) how=FORCE ;; *) how=TAKEOVER ;; esac
    [ -z "$how" ] || echo "Handing over to the replica at $best first: $(ask "$best" CLUSTER FAILOVER "$how")"
    next_request=$((now + 3))
  fi
  sleep 0.2
done
exec "$@"
