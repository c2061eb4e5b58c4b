# A server and its workers on one host: `docker compose up -d`. See docs/deployment.md.
name: tuner

x-local-worker: &local-worker
  command: [--server, "server:7420", --lock-dir, /var/lib/tuner-locks]
  volumes: ["worker-credential:/etc/tuner/worker:ro"]
  depends_on:
    server: {condition: service_healthy}

services:
  # The authority's key stays in the server's volume. Each other role gets one file.
  credentials:
    extends: {file: services.yaml, service: confined}
    image: tuner-server
    network_mode: none
    entrypoint: [sh, -euc]
    command:
      - |
        cd /var/lib/tuner
        tunectl cluster init cluster --address "$$ADDRESS" --host server
        for role in worker submitter; do
          # An admin may have deleted the folder's copy.
          [ ! -e "cluster/$$role.credential" ] ||
            install -m 400 "cluster/$$role.credential" "/etc/tuner/$$role/"
        done
    environment:
      ADDRESS: ${TUNER_HOST:-localhost}:${TUNER_PORT:-7420}
    volumes:
      - data:/var/lib/tuner
      - worker-credential:/etc/tuner/worker
      - submitter-credential:/etc/tuner/submitter

  server:
    extends: {file: services.yaml, service: daemon}
    image: tuner-server
    build: {target: server}
    command:
      - --db=/var/lib/tuner/tuner.db
      - --cluster=/var/lib/tuner/cluster
      - --listen=0.0.0.0:7420
      - --listen=unix:/tmp/tuner.sock
      - --metrics-listen=0.0.0.0:7421
    # Published ports bypass most host firewalls, so other hosts are let in only on request.
    ports: ["${TUNER_BIND:-127.0.0.1}:${TUNER_PORT:-7420}:7420"]
    volumes: ["data:/var/lib/tuner"]
    healthcheck:
      test: [CMD, tunectl, health, --server, "unix:/tmp/tuner.sock"]
      interval: 5s
      timeout: 10s
      start_period: 1m
    depends_on:
      credentials: {condition: service_completed_successfully}

  worker:
    <<: *local-worker
    extends: {file: services.yaml, service: worker-cpu}

  rocm-worker:
    <<: *local-worker
    extends: {file: services.yaml, service: worker-rocm}
    profiles: [rocm]

  # `docker compose run --rm tunectl tune examples/scale/scale.cl.yaml`
  tunectl:
    extends: {file: services.yaml, service: confined}
    image: tuner-server
    profiles: [tools]
    entrypoint: [sh, -c, 'exec tunectl "$$@" --server server:7420', tunectl]
    command: [jobs]
    environment:
      TUNER_CREDENTIAL: /etc/tuner/submitter/submitter.credential
    working_dir: /jobs
    volumes:
      - submitter-credential:/etc/tuner/submitter:ro
      - ${TUNER_JOBS:-../..}:/jobs:ro

volumes:
  data:
  worker-credential:
  submitter-credential:
  locks: {name: tuner-locks}
