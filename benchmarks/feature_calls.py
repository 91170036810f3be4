"""Time the calls that bench_features.py sends, a line of JSON each. This also runs under mdscli 0.1.0."""

import json
import logging
import os
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import mdscli
from mdscli.files import write

ENOUGH_SECONDS = 0.1  # of timed calls; a quick call is repeated, and the least time counts


def call(command, files, options):
    options = dict(options)
    output = options.pop("o", "out.csv")
    function = getattr(mdscli, command)
    if command == "MDS":
        function(**options).fit(np.load(*files))
    elif command == "plot":
        function(*files, output=output, **options)
    elif command == "distances":
        write.write_distances(function(*files, **options), output)
    elif command in ("score", "compare", "explain"):
        function(*files, **options)
    else:
        write.write_layout(function(files if len(files) > 1 else files[0], **options), output)


def on_one_thread(command, options):
    if command in ("compare", "stability"):
        return {**options, "jobs": 1, "threads": 1}
    if command in ("MDS", "plot", "align"):
        return options
    return {**options, "threads": 1}


def least_seconds(clock, *feature):
    times = []
    while len(times) < 2 or sum(times[1:]) < ENOUGH_SECONDS:  # the first call may compile
        start = clock()
        call(*feature)
        times.append(clock() - start)
    return min(times)


def seconds(folder, clock, command, files, options):
    os.chdir(folder)
    if clock == "wall":
        return least_seconds(time.perf_counter, command, files.split(), options)
    if not hasattr(mdscli, command):
        return None
    try:
        with threadpool_limits(1):
            return least_seconds(time.process_time, command, files.split(), on_one_thread(command, options))
    except mdscli.MdsError:  # an earlier version refuses an option or a format
        return None


if __name__ == "__main__":
    logging.getLogger("mdscli").setLevel(logging.ERROR)
    for line in sys.stdin:
        print(json.dumps(seconds(*json.loads(line))), flush=True)
