# Build from the repository's root: docker build --file docker/Dockerfile --tag longcounsel .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/longcounsel \
    && /opt/longcounsel/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim-bookworm
# vLLM compiles kernels when it starts. It is itself installed on first use, into the home directory.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home longcounsel
COPY --from=build /opt/longcounsel /opt/longcounsel
ENV PATH=/opt/longcounsel/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false
# The pinned vLLM needs CUDA 13. The NVIDIA Container Toolkit checks this only for a container that requests GPUs.
ENV NVIDIA_REQUIRE_CUDA="cuda>=13.0"
LABEL longcounsel.nvidia-driver=">=580"
USER 10001
WORKDIR /home/longcounsel
ENTRYPOINT ["longcounsel"]
CMD ["--help"]
