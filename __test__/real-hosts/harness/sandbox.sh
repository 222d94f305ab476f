#!/bin/sh
# usage: sandbox.sh <folder to hide>... -- <command> [argument]...
#
# Runs a command with an empty environment, loopback as its only network, and a process namespace of its own,
# so that nothing outlives it. This keeps a host from the network and from your config. It is not a jail.
set -eu

as_root=
[ "$(id -u)" = 0 ] || as_root=--map-root-user

exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin \
  unshare $as_root --net --mount --pid --fork --kill-child --mount-proc sh -euc '
    ip link set lo up
    cd /
    while [ "$1" != -- ]; do
      if [ -d "$1" ]; then mount -t tmpfs none "$1"; fi
      shift
    done
    shift
    # The shell stays as the first process, to reap what the host leaves behind.
    env -i "$@"
  ' sh "$@"
