#!/bin/sh
# Ready if the server would run a command. The kubelet enforces the timeout.

# shellcheck disable=SC2086 # several arguments
reply=$(valkey-cli $VALKEY_TLS_ARGS ${VALKEY_USER:+--user "$VALKEY_USER"} PING 2>&1)
case $reply in
*PONG) ;;
*)
  echo "$reply" >&2
  exit 1
  ;;
esac
