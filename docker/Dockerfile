# Build from the repository's root, with --target server, worker-cpu or worker-rocm.

# Debian 12 or an Ubuntu with the same packages.
ARG BASE=debian:12-slim
# Any image with ROCm's HIP runtime and hipRTC, and a glibc no older than BASE's.
ARG ROCM_BASE=rocm/dev-ubuntu-24.04:6.4.1
# "source", or "prebuilt" to take what `scripts/bundle build/bundle` wrote.
ARG PROGRAMS=source

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build bundle
COPY . .
RUN cmake -S . -B build -G Ninja -DTUNER_TESTS=OFF && scripts/bundle /bundle

FROM scratch AS programs-source
COPY --from=build /bundle /

FROM scratch AS programs-prebuilt
COPY build/bundle /

FROM programs-${PROGRAMS} AS programs

FROM ${BASE} AS server
# A new volume takes the owner of the directory that it is mounted on.
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/tuner /etc/tuner/worker /etc/tuner/submitter
COPY --from=programs /lib /opt/tuner/lib
COPY --from=programs /bin/tuner-server /bin/tunectl /opt/tuner/bin/
ENV PATH=/opt/tuner/bin:$PATH
USER 10001:10001
ENTRYPOINT ["tuner-server"]

FROM ${BASE} AS worker-cpu
COPY scripts/install-packages /usr/local/sbin/
RUN install-packages run && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
RUN install -d -m 1777 /var/lib/tuner-locks
COPY --from=programs /lib /opt/tuner/lib
COPY --from=programs /bin/tuner-worker /bin/tuner-child /opt/tuner/bin/
ENV PATH=/opt/tuner/bin:$PATH
USER 10001:10001
ENTRYPOINT ["tuner-worker"]

FROM ${ROCM_BASE} AS worker-rocm
# Some bases have a user of their own.
USER 0
RUN install -d -m 1777 /var/lib/tuner-locks
COPY --from=programs /lib /opt/tuner/lib
COPY --from=programs /bin/tuner-worker /bin/tuner-child /opt/tuner/bin/
ENV PATH=/opt/tuner/bin:$PATH
USER 10001:10001
# Fails here, and not on a GPU host, if the base's C or C++ runtime is too old.
RUN tuner-worker --version
ENTRYPOINT ["tuner-worker"]
