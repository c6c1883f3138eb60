# A Spark master, two workers, and a job that resolves the example into the `data` volume:
#   docker compose run --build --rm resolve
#   docker compose down --volumes
x-spark: &spark
  build:
    context: .
    dockerfile: docker/Dockerfile
  init: true
  volumes:
    - data:/data

services:
  master:
    <<: *spark
    command: spark-class org.apache.spark.deploy.master.Master --host master --port 7077 --webui-port 8080
    ports:
      - "127.0.0.1:8080:8080"
    healthcheck:
      test: ["CMD", "python3", "-c", "import socket; socket.create_connection(('master', 7077), 2)"]
      interval: 2s
      retries: 30

  worker:
    <<: *spark
    command: spark-class org.apache.spark.deploy.worker.Worker spark://master:7077 --cores 1 --memory 2g --work-dir /tmp/work
    deploy:
      replicas: 2
    depends_on:
      master:
        condition: service_healthy

  resolve:
    <<: *spark
    # Executors reach the driver by its address: the name of a one-off container does not resolve.
    command:
      - bash
      - -c
      - >-
        spark-submit --master spark://master:7077 --conf spark.driver.host=$$(hostname -i)
        jobs/resolve.py examples/people.csv --out /data/example --overwrite
    depends_on:
      - worker

volumes:
  data:
