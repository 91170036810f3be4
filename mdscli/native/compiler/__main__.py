"""Answer each pickled request on stdin with a pickled reply on stdout, until stdin ends."""

import gc
import marshal
import os
import pickle
import signal
import sys
import traceback

from mdscli.native.compiler_process import Reply, Request

COLLECTION_INTERVAL = 2_000_000  # objects; at Python's usual 700, collecting takes a fifth of the time


def _answer(request: Request) -> Reply:
    from mdscli.native.compiler.objects import object_files  # by now, a stray print cannot garble a reply

    try:
        return Reply(marshal.dumps(object_files(request)))
    except MemoryError:
        raise
    except Exception:
        return Reply(error=traceback.format_exc())


def main() -> None:
    # A scheduler signals every process of a job, and the parent may need a kernel to save its result.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.set_threshold(COLLECTION_INTERVAL)
    # numba would import scipy for its BLAS, which is slow and which no kernel can use.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(_answer(pickle.load(sys.stdin.buffer)), replies)
        replies.flush()
    os._exit(0)  # freeing numba's objects would take a while


if __name__ == "__main__":
    main()
