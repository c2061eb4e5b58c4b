# A worker for a server on another host: `docker compose -f worker.yaml up -d`.
name: tuner-remote

x-remote-worker: &remote-worker
  command: [--lock-dir, /var/lib/tuner-locks]
  # So that records name the host and not the container.
  uts: host
  volumes:
    - type: bind
      source: ${TUNER_WORKER_CREDENTIAL:-/etc/tuner/worker.credential}
      target: /etc/tuner/worker/worker.credential
      read_only: true
      bind: {create_host_path: false}

services:
  worker:
    <<: *remote-worker
    extends: {file: services.yaml, service: worker-cpu}
    profiles: [cpu]

  rocm-worker:
    <<: *remote-worker
    extends: {file: services.yaml, service: worker-rocm}

volumes:
  locks: {name: tuner-locks}
