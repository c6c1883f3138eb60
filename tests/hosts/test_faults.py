"""A fault in the middle of a round ends in the same result, or in a clear error and a rerun that resumes."""

import time
from contextlib import suppress
from functools import partial

import psutil

from tests.hosts.cluster import s3

SPECULATION = {"speculation": "true", "speculation.quantile": "0.5", "speculation.efficiency.enabled": "false"}


class HeldRun:
    """A resolve whose tasks wait, once they have sampled a batch of round 2, until their host is released."""

    def __init__(self, cluster, key, submit):
        self._submit = submit
        self._cluster, self._key, self._arguments = cluster, key, [s3("people.csv"), "--out", s3(key)]
        for worker in cluster.workers:
            worker.path("/run/holding").unlink(missing_ok=True)
            worker.path("/run/hold").touch()
        variables = {"WITNESSES": "/run", "HOLD": "2"}
        self.driver = submit("faulty_job.py", "resolve", *self._arguments, **variables)
        self.victim = self.driver.until(self._holding, "round 2 was being sampled")

    def release(self, but=None):
        for worker in self._cluster.workers:
            if worker is not but:
                worker.path("/run/hold").unlink(missing_ok=True)

    def result(self):
        if self.driver.status():
            said = self.driver.out
            assert "coref-spark: error:" in said and "Traceback" not in said, said
            print("It stopped with:", said[said.index("coref-spark: error:") :])
            rerun = self._submit("jobs/resolve.py", *self._arguments).succeeded()
            assert "Resuming after round" in rerun.out
        return self._cluster.result(self._cluster.fetched(self._key))

    def _holding(self):
        return next((worker for worker in self._cluster.workers if worker.path("/run/holding").exists()), None)


def test_a_host_is_lost_with_its_disk(cluster, expected):
    run = HeldRun(cluster, "lost", cluster.submit)
    cluster.network.unplug(run.victim)
    run.victim.destroy()
    cluster.workers.remove(run.victim)
    run.release()
    try:
        assert run.result() == expected and "Lost executor" in run.driver.log
    finally:
        cluster.add_workers(1)


def test_a_host_is_cut_off_for_a_minute(cluster, expected):
    run = HeldRun(cluster, "cut-off", cluster.submit)
    cluster.network.unplug(run.victim)
    run.release()
    time.sleep(60)
    cluster.network.plug(run.victim)
    assert run.result() == expected


def test_a_host_is_slow_and_its_tasks_are_run_twice(cluster, expected):
    run = HeldRun(cluster, "slow", partial(cluster.submit, conf=SPECULATION))
    run.release(but=run.victim)
    earlier = run.driver.log.count("as speculatable")
    run.driver.until(lambda: run.driver.log.count("as speculatable") > earlier, "a task was started again")
    run.release()
    while run.driver.poll() is None:
        processes = run.victim.daemon.descendants()
        for action, seconds in ((psutil.Process.suspend, 0.9), (psutil.Process.resume, 0.1)):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    action(process)
            time.sleep(seconds)
    assert run.result() == expected


def test_the_store_is_restarted(cluster, expected):
    run = HeldRun(cluster, "restarted", cluster.in_session)
    cluster.server.kill()
    run.release()
    try:
        run.driver.says("AWS Error")
    finally:
        cluster.start_store()
    assert run.result() == expected


def test_a_worker_s_disk_fills(cluster, expected):
    run = HeldRun(cluster, "full", cluster.in_session)
    filler = run.victim.start("sh", "-c", "while :; do cat /dev/zero >> filler; sleep 0.2; done")
    try:
        filler.says("No space left")
        run.release()
        run.driver.status()
    finally:
        filler.kill()
        run.victim.path("/srv/filler").unlink()
    assert "No space left" in run.driver.log and run.result() == expected
