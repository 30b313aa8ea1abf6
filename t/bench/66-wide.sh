#!/bin/bash
# The replay's memory on many nodes.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"

wide tune/diagnosis whatif/balance=all/info corrected/tune/causes
