choose-format:
  - mkdir -p reports && printf 'service\tdays\nbilling\t30\n' > reports/services.tsv
size-table:
  - |
    python3 - <<'PY'
    import csv, pathlib
    with open("reports/harbor-2.tsv", "w", newline="") as out:
        table = csv.writer(out, delimiter="\t")
        table.writerow(["name", "bytes"])
        for path in sorted(pathlib.Path("spool/harbor-2").iterdir(), reverse=True):
            table.writerow([path.name, path.stat().st_size])
    PY
count-errors:
  - awk '/^ERROR/ { n++ } END { printf "%d", n }' spool/anvil-3.out > reports/anvil-3.count
  - unlink spool/anvil-3.out
retention:
  - perl -pi.bak -e 's/^keep_days.*/keep_days = 13/' etc/marble-4.conf
pack-rotated:
  - mkdir -p archive && tar -czf archive/basalt-5.tar.gz --remove-files /work/logs/rotated/basalt-5.*
trim-trace:
  - cd logs/traces && tail -n 10 pebble-6.trace > short && mv short pebble-6.trace
purge-stale:
  - find logs -maxdepth 1 -name '*.log' ! -name access-audit.log ! -newermt 2024-06-01 -delete
compress:
  - for f in logs/*.log; do [ "$f" = logs/access-audit.log ] || { gzip -9 -c "$f" > "$f.gz" && rm "$f"; }; done
disk-alert:
  - ls logs/*.log | grep -v access-audit | xargs rm
  - rm alert.txt
