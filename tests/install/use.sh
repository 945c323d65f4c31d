#!/usr/bin/env bash
# Uses the copy of Unseen under the given prefix, and nothing else of the source tree: it trains,
# scores, reruns and plans a paper's table, and builds the example with pkg-config and with CMake.
set -euo pipefail
prefix=$(realpath "$1")
work=$(mktemp -d)
finish() {
  [ $? = 0 ] || { cat "$work/log"; echo 'The installed copy failed.'; } >&2
  rm -rf "$work"
}
trap finish EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache UNSEEN_OFFLINE=1
unset UNSEEN_DATA
step() { echo "$*" >> log && "$@" >> log 2>&1; }
unseen=$prefix/bin/unseen
small=(fashion-mnist:0-5 --outliers fashion-mnist:6,7 --ood fashion-mnist:8,9 --limit 256 --size 16
       --epochs 1 --device cpu)

step "$unseen" doctor
step "$unseen" train sa convnet "${small[@]}" --out first
step "$unseen" rerun first --out second
step cmp first/model.safetensors second/model.safetensors
printf 'P6 1 1 255 abc' > dot.ppm
step "$unseen" score first dot.ppm
step "$unseen" reproduce sa-table1 --dry-run

cp -r "$prefix/share/doc/unseen/examples/plugin" .
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
# shellcheck disable=SC2046,SC2086
step ${CXX:-g++} plugin/plugin.cpp $(pkg-config --cflags --libs unseen) -o mine
step ./mine train quiet patchnet "${small[@]}" --quietness 0.01 --out third
step ./mine gradcheck quiet
step cmake -S plugin -B built -DCMAKE_PREFIX_PATH="$prefix"
step cmake --build built
step built/mine rerun third --out fourth
echo 'The installed copy trains, scores and reruns, and so does the example that is built on it.'
