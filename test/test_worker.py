import threading

from crack_seg_ros.support.worker import Worker


def test_jobs_run_side_by_side_and_end_in_order_even_after_a_failure():
    ended, both_begun, all_done = [], threading.Barrier(2, timeout=10), threading.Event()
    second_is_ready = threading.Event()

    def work(number):
        if number < 2:
            both_begun.wait()
            second_is_ready.set() if number else second_is_ready.wait()
        if number == 2:
            raise ValueError("a bad job")
        worker.await_turn()
        ended.append(number)
        if number == 5:
            all_done.set()

    worker = Worker("test", work, 9, threads=2, limit=lambda: 2)
    for number in range(6):
        worker.put(number)
    assert all_done.wait(10)
    worker.stop(drain=False)
    assert ended == [0, 1, 3, 4, 5] and worker.failures.count == 1
