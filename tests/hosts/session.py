"""Jobs that share one spark-submit, by way of `session_job.py`."""

import json
import re
import uuid
from itertools import count

from tests.hosts.machines import Running


class Session:
    def __init__(self, cluster):
        name = f"/srv/session-{uuid.uuid4().hex}"
        self._folder, self._numbers = cluster.client.path(name), count()
        self._folder.mkdir()
        self._driver = cluster.submit("session_job.py", name)

    def submit(self, *arguments, **variables):
        job = Job(self._driver, number := next(self._numbers))
        (draft := self._folder / "draft").write_text(json.dumps([arguments, variables]))
        draft.rename(self._folder / f"{number}.json")
        return job

    def close(self):
        (self._folder / "stop").touch()
        self._driver.status()


class Job(Running):
    """The part of the driver's output that came after it was asked for."""

    def __init__(self, driver, number):
        self._driver, self._number, self._starts = driver, number, (len(driver.out), len(driver.err))

    @property
    def out(self):
        return self._driver.out[self._starts[0] :]

    @property
    def err(self):
        return self._driver.err[self._starts[1] :]

    def poll(self):
        ended = re.search(rf"^Job {self._number} ended with (\d+)\.", self.out, re.MULTILINE)
        return int(ended[1]) if ended else self._driver.poll()
