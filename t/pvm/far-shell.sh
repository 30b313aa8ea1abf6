#!/bin/bash
# Stands in for ssh to the second host of a test, whose daemon must be a private one too.
shift
exec "$(dirname "$0")/../mpi/remote-shell.sh" host "PVM_ALLOW_ROOT=1 PVM_TMP=$FAR_TMP $*"
