"""A progress bar that leaves the process as it found it."""

import threading

from tqdm import tqdm


class Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # no thread: the job's loop updates the bar often enough


# tqdm's own lock would fix multiprocessing's start method.
Bar.set_lock(threading.RLock())
