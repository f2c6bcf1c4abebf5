"""Reads a task as JSON, times its SQL in Polars, writes the answer as Parquet, and prints the times as JSON."""

import json
import resource
import sys
import time

import polars
import polars.selectors

task = json.load(sys.stdin)
times = []
for _ in range(task["repetitions"]):
    started = time.perf_counter()
    # Polars rounds a product of decimals to the scale of its factors.
    tables = {
        name: polars.scan_parquet(file).with_columns(polars.selectors.decimal().cast(polars.Float64))
        for name, file in task["tables"]
    }
    answer = polars.SQLContext(tables).execute(task["sql"]).collect()
    times.append((time.perf_counter() - started) * 1000)
answer.write_parquet(task["output"])
unit = 1 if sys.platform == "darwin" else 1024
print(json.dumps({"times": times, "peakBytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit}))
