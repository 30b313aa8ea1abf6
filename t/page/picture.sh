#!/bin/bash
# Makes man/page.png anew: the README's picture, which is of the tutorial's slow run.
. "$(dirname "$0")/../lib/harness.sh"
set -e

aimsfs cat "$ROOT/t/manual/slow.aims" view/index.html >slow.html
HOME=$SCRATCH limited node "$ROOT/t/page/picture.js" slow.html "$ROOT/man/page.png"
