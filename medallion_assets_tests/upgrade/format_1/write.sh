#!/usr/bin/env bash
# Wrote project.tar.gz, with the `medallion` of commit 39fef30 on PATH. Run it in an empty folder.
set -euo pipefail
here=$(dirname "$0")
cp "$here/pipeline.py" .

land() {
  mkdir -p "$(dirname "data/landing/$1")"
  printf '%s\n' "${@:2}" >"data/landing/$1"
}
run() { medallion run -f pipeline.py --date "$1"; }

land customers/north.csv id,name 1,Ana 2,Bo
land customers/south.csv id,name 3,Cy
land orders/2025-01-01/a.csv 'id;customer;Net Value' '1;1;10' '2;2;20' '3;3;-30' '4;1;forty'
land payments/2025-01-01.csv id,amount 1,10 2,20
run 2025-01-01

# One file of the snapshot changes; order 1 changes; order 5 is an orphan.
land customers/south.csv id,name 3,Cy 4,Di
land orders/2025-01-02/a.csv 'id;customer;Net Value' '1;1;11' '5;9;50' '6;4;-60'
run 2025-01-02

# Order 4 is mended, and order 6 discarded.
medallion quarantine -f pipeline.py orders --export bad.csv
sed -i -e 's/,forty,/,40,/' -e 's/^\([0-9a-f]*-4\),,6,/\1,yes,6,/' bad.csv
medallion fix -f pipeline.py orders bad.csv --by steward

land payments/2025-01-03.csv id,amount 3,30 4,-40
run 2025-01-03 || echo "Blocked, as it should be."

rm data/landing/orders/2025-01-01/a.csv
tar --create --gzip --owner=0 --group=0 --file "$here/project.tar.gz" --directory data .
