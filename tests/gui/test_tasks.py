import gc
import threading
import time

from contactscope.gui.dialogs.waiting import wait_for


def test_the_window_s_garbage_is_never_collected_on_a_worker(window):
    threads = []

    def note(phase, _):
        threads.append(threading.current_thread())

    def allocate(_):
        kept = [[number] for number in range(100_000)]
        while not threads:
            time.sleep(0.01)
        return len(kept)

    gc.collect()
    gc.callbacks.append(note)
    try:
        assert wait_for(window, "Working", allocate) == 100_000
    finally:
        gc.callbacks.remove(note)
    assert set(threads) == {threading.main_thread()}
    assert gc.isenabled()
