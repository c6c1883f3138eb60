"""A Spark master, three workers, an S3 server and a client, each on a host. Only the client has the package."""

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from coref_spark.kernels.compiler import cache_folder
from scripts.cluster import SPARK_HOME
from tests.hosts.session import Session
from tests.support.commands import EXAMPLE, FAULTY_JOB, ROOT, result

WEED = Path(os.environ.get("COREF_SPARK_TEST_WEED", ROOT / ".venv-seaweedfs"))
AIRFLOW = Path(os.environ.get("COREF_SPARK_TEST_AIRFLOW", ROOT / ".venv-airflow"))
MASTER = "spark://master:7077"
PACKAGE = "/srv/coref_spark.zip"
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
ENVIRONMENT = {
    "PATH": f"{SPARK_HOME}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
    "HOME": "/srv",
    "LANG": "C.UTF-8",
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_CONF_DIR": "/srv/conf",
    "SPARK_LOCAL_DIRS": "/srv/shuffle",
    "JAVA_TOOL_OPTIONS": QUICK_JVM,
    "PYSPARK_PYTHON": sys.executable,
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
}
SPARK_DEFAULTS = f"""
spark.submit.pyFiles {PACKAGE}
spark.driver.memory 600m
spark.executor.memory 600m
spark.ui.enabled false
spark.sql.codegen.wholeStage false
spark.sql.codegen.factoryMode NO_CODEGEN
spark.locality.wait 0
"""
COPY = "import sys; from pyarrow import fs; fs.copy_files(*sys.argv[1:])"


def s3(key, options=""):
    return f"s3://bucket/{key}?endpoint_override=store:8333&scheme=http&region=us-east-1{options}"


class HostedCluster:
    def __init__(self, network):
        # Without Spark's zip of PySpark, which has no bytecode, every Python worker starts seconds sooner.
        self.network, self._hidden = network, {*_copies_of_the_package(), SPARK_HOME / "python" / "lib"}
        self.store, master = self._add("store", is_named=True, size="2g"), self._add("master", is_named=True)
        self.client, self.workers = self._add("client", is_named=True, size="2g"), []
        master.start("spark-class", "org.apache.spark.deploy.master.Master", "--host", "master").says("elected leader")
        self._session = None
        self.start_store()
        self.add_workers(3)
        self._install()

    def start_store(self):
        options = [
            "-ip=store",
            "-dir=/srv",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
        ]
        self.server = self.store.start(WEED / "bin" / "weed", "server", "-s3", "-volume.preStopSeconds=0", *options)
        self.server.says("Start Seaweed S3 API Server")

    def add_workers(self, count):
        hosts = [self._add(f"worker-{uuid.uuid4().hex[:4]}", size="300m") for _ in range(count)]
        command = ["spark-class", "org.apache.spark.deploy.worker.Worker", MASTER, "--cores", 1, "--memory", "1g"]
        for host in hosts:
            host.daemon = host.start(*command, "--work-dir", "/srv/work")
        for host in hosts:
            host.daemon.says("Successfully registered")
        self.workers += hosts

    def submit(self, script, *arguments, conf=None, **variables):
        self.free_workers()
        options = [word for name, value in (conf or {}).items() for word in ("--conf", f"spark.{name}={value}")]
        return self.client.start("spark-submit", "--master", MASTER, *options, script, *arguments, **variables)

    def in_session(self, script, *arguments, **variables):
        """As `submit`, but on the driver and executors of the last such job."""
        self._session = self._session or Session(self)
        return self._session.submit(script, *arguments, **variables)

    def free_workers(self):
        if self._session:
            self._session.close()
        self._session = None

    def in_process(self, *arguments):
        return self.client.run("python", "-m", "coref_spark", *arguments, PYTHONPATH=PACKAGE)

    def copy(self, source, target):
        self.client.run("python", "-c", COPY, source, target)

    def fetched(self, key):
        """A copy of a file or folder of the store, on the client's disk."""
        self.copy(s3(key), target := f"/srv/fetched-{uuid.uuid4().hex}")
        return target

    def result(self, folder):
        return result(self.client.path(folder))

    def _add(self, name, **options):
        shown = [folder for folder in (sys.base_prefix, sys.prefix, WEED, AIRFLOW) if os.path.isdir(folder)]
        return self.network.add(name, ENVIRONMENT, shown=shown, hidden=self._hidden, **options)

    def _install(self):
        home = self.client.path("/srv")
        shutil.make_archive(home / "coref_spark", "zip", ROOT, "coref_spark")
        shutil.copytree(ROOT / "jobs", home / "jobs")
        shutil.copytree(cache_folder(), home / ".cache" / "coref-spark")
        for file in (EXAMPLE, FAULTY_JOB, Path(__file__).with_name("session_job.py"), ROOT / "conf" / "cluster.toml"):
            shutil.copy(file, home)
        self.client.write("/srv/conf/spark-defaults.conf", SPARK_DEFAULTS)
        create = "import sys; from pyarrow import fs; fs.FileSystem.from_uri(sys.argv[1])[0].create_dir('bucket')"
        self.client.run("python", "-c", create, s3("", "&allow_bucket_creation=true"))
        self.copy("/srv/people.csv", s3("people.csv"))


def _copies_of_the_package():
    """The checkout's, and the one that this Python has installed."""
    code = "import coref_spark; print(*coref_spark.__path__)"
    installed = subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, text=True, check=False).stdout
    return {str(ROOT / "coref_spark"), *installed.splitlines()}
