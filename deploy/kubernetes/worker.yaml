apiVersion: apps/v1
kind: Deployment
metadata:
  name: tuner-worker
spec:
  replicas: 1
  # A new pod may need the GPU that an old one holds.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: tuner-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tuner-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause container then reaps what a killed compiler leaves behind.
      shareProcessNamespace: true
      # SIGTERM drains a worker: it finishes and delivers the trials that it holds.
      terminationGracePeriodSeconds: 120
      tolerations:
        - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Set this to what `stat -c %g /dev/kfd` prints on the GPU nodes.
        supplementalGroups: [44]
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: tuner-worker-rocm
          # A pod sees all of its node's cores, whatever its share of them.
          args: [--device=hip, --compilers=$(CORES), --log-format=json]
          env:
            - {name: TUNER_CREDENTIAL, value: /etc/tuner/worker/worker.credential}
            - name: CORES
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            # No limit on the CPU, since throttling would stall the launches that are being timed.
            requests: {cpu: "8", memory: 16Gi, ephemeral-storage: 8Gi}
            limits: {amd.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credential, mountPath: /etc/tuner/worker, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: credential
          secret: {secretName: tuner-worker, defaultMode: 0400}
        - {name: tmp, emptyDir: {}}
