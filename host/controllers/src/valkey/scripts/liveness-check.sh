#!/bin/sh
# Alive if the server answers at all. A busy or refusing one is not cured by a restart, which may
# cost its data. The kubelet enforces the timeout.

# shellcheck disable=SC2086 # several arguments
reply=$(valkey-cli $VALKEY_TLS_ARGS ${VALKEY_USER:+--user "$VALKEY_USER"} PING 2>&1)
case $reply in
*PONG* | *LOADING* | *MASTERDOWN* | *BUSY* | *NOAUTH* | *"max number of clients"*) ;;
*)
  echo "$reply" >&2
  exit 1
  ;;
esac
