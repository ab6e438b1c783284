"""Runs long native calls on background threads, so that the calling thread can still handle Ctrl-C."""

import atexit
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from fluister import _core

Result = TypeVar("Result")

# On Windows, Ctrl-C does not interrupt a wait that has no timeout.
SECONDS_OF_WAIT = 0.1

logger = logging.getLogger("fluister")
_running: dict[threading.Thread, _core.Cancellation] = {}


class Work(Generic[Result]):
    def __init__(self, call: Callable[[_core.Cancellation], Result]) -> None:
        self.future: Future[Result] = Future()
        self.cancellation = _core.Cancellation()
        # A non-daemon thread would keep the script from exiting until even the unread segments were transcribed.
        thread = threading.Thread(target=self._run, args=(call,), name="fluister", daemon=True)
        _running[thread] = self.cancellation
        thread.start()

    def _run(self, call: Callable[[_core.Cancellation], Result]) -> None:
        try:
            self.future.set_result(call(self.cancellation))
        except BaseException as error:
            self.future.set_exception(error)
        finally:
            del _running[threading.current_thread()]


def interruptibly(call: Callable[[_core.Cancellation], Result]) -> Result:
    work = Work(call)
    try:
        while not wait([work.future], SECONDS_OF_WAIT).done:
            pass
    except BaseException:
        work.cancellation.request()
        raise
    return work.future.result()


# Stop all threads at exit, because a callback into an interpreter that has shut down would crash the process.
@atexit.register
def _stop_all() -> None:
    running = dict(_running)
    for cancellation in running.values():
        cancellation.request()
    for thread in running:
        if thread.is_alive():
            thread.join()
