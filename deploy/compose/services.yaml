# What compose.yaml and worker.yaml share.
services:
  confined:
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    # The images are built here, and are in no registry.
    pull_policy: never
    # Docker's default is noexec, and PoCL loads the kernels that it links here.
    tmpfs: ["/tmp:exec,mode=1777"]
    logging:
      driver: json-file
      options: {max-size: 10m, max-file: "3"}

  daemon:
    extends: confined
    restart: unless-stopped
    build:
      context: ../..
      dockerfile: docker/Dockerfile
      # The bases come from the environment, if it has them. Podman 4.3 must be told PROGRAMS.
      args: [BASE, ROCM_BASE, "PROGRAMS=${PROGRAMS:-source}"]

  worker:
    extends: daemon
    # SIGTERM drains a worker: it finishes and delivers the trials that it holds.
    stop_grace_period: 2m
    environment:
      TUNER_CREDENTIAL: /etc/tuner/worker/worker.credential
    volumes:
      # Workers on one device take turns only if they see the same locks.
      - ${TUNER_LOCK_DIR:-locks}:/var/lib/tuner-locks

  worker-cpu:
    extends: worker
    image: tuner-worker-cpu
    build: {target: worker-cpu}

  worker-rocm:
    extends: worker
    image: tuner-worker-rocm
    build: {target: worker-rocm}
    # With no GPU that it may open, it then says so and exits, and does not just compile.
    entrypoint: [tuner-worker, --device=hip]
    devices: [/dev/kfd, /dev/dri]
    # By number, since a name would be looked up in the image and not on the host.
    group_add: ["${KFD_GID:-44}"]
