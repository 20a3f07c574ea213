# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this
# What the sandbox's scripts share: its addresses, its files and its first process.

# shellcheck source=tools/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../tools/lib.sh"

sandbox=$repo/tests/sandbox
state=${TRIMTAB_SANDBOX:-$cache/sandbox}
images=$cache/images
debian=$tools/debian
sandbox_path=$state/bin:$tools/sandbox/bin:$debian/bin

# These exist only inside the sandbox's network namespace, which has no way out.
node_name=sandbox
node_ip=10.244.0.1
pod_network=10.244.0.0/16
service_network=10.96.0.0/16

start_time() { cut -d' ' -f22 "/proc/$1/stat" 2>/dev/null; }

# Prints the id of the sandbox's first process. The start time guards against a reused id.
sandbox_pid() {
  local pid started
  [ -s "$state/pid" ] && read -r pid started <"$state/pid" && [ "$(start_time "$pid")" = "$started" ] && echo "$pid"
}

# wait_for SECONDS COMMAND…
wait_for() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.2
  done
}

# The first of the caller's subordinate ids in FILE, if there are enough of them.
subordinate_ids() {
  awk -F: -v name="$(id -un)" -v id="$(id -u)" \
    '($1 == name || $1 == id) && $3 >= 65535 { print $2; found = 1; exit } END { exit !found }' "$1"
}

has_own_user_namespace() { [ "$(readlink "/proc/$1/ns/user")" != "$(readlink /proc/self/ns/user)" ]; }

# Starts COMMAND in the background, as root of a new user namespace with the ids 0-65535.
spawn_as_namespace_root() {
  # shellcheck disable=SC2016 # for the inner shell
  setsid unshare --user bash -c \
    'for _ in {1..200}; do grep -q . /proc/self/gid_map && exec "$@"; sleep 0.05; done; exit 1' - "$@" &
  local pid=$!
  wait_for 5 has_own_user_namespace "$pid" || return 1
  if [ "$(id -u)" = 0 ]; then
    echo '0 0 65536' >"/proc/$pid/uid_map" && echo '0 0 65536' >"/proc/$pid/gid_map"
  else
    newuidmap "$pid" 0 "$(id -u)" 1 1 "$(subordinate_ids /etc/subuid)" 65535 &&
      newgidmap "$pid" 0 "$(id -g)" 1 1 "$(subordinate_ids /etc/subgid)" 65535
  fi
}
