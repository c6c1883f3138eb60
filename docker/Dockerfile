# One image for the master, the workers and the job. Spark itself comes with the pyspark package.
FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/coref-spark
COPY . .
RUN pip install --no-cache-dir . \
    && useradd --create-home spark \
    && install --directory --owner spark /data

USER spark
# Workers share compiled kernels through the volume that holds the runs.
ENV COREF_SPARK_CACHE=/data/kernels PYSPARK_PYTHON=python3
