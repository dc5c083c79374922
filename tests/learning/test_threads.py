from threadpoolctl import threadpool_info, threadpool_limits

from reid_desktop.learning.threads import one_thread


def fewest_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_overlapping_holders_give_the_threads_back_in_the_end():
    with threadpool_limits(2):
        before, click, build = fewest_threads(), one_thread(), one_thread()
        click.__enter__()
        with build:
            click.__exit__(None, None, None)
            assert fewest_threads() == 1
        assert fewest_threads() == before
