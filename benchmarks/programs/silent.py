"""A hundred calls that say nothing, blocked in a thread pool: `silent SECONDS`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from time import sleep

from toolwatch import tracked


@tracked
def wait(number: int) -> None:
    sleep(float(sys.argv[1]))


with ThreadPoolExecutor(100) as pool:
    pool.map(wait, range(100))
