apiVersion: v1
kind: Service
metadata:
  name: tuner-server
spec:
  selector: {app.kubernetes.io/name: tuner-server}
  ports:
    - {name: grpc, port: 7420, targetPort: grpc}
    - {name: metrics, port: 7421, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tuner-server
spec:
  serviceName: tuner-server
  # One server owns the database.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tuner-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tuner-server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would open the authority's key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: credentials
          image: tuner-server
          command: [tunectl, cluster, init, /var/lib/tuner/cluster]
          # localhost is for `kubectl port-forward`. Add any name that is reached from outside.
          args: ["--address=tuner-server.tuner.svc:7420", --host=localhost]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /var/lib/tuner}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: server
          image: tuner-server
          args:
            - --db=/var/lib/tuner/tuner.db
            - --cluster=/var/lib/tuner/cluster
            - --listen=0.0.0.0:7420
            - --listen=unix:/tmp/tuner.sock
            - --metrics-listen=0.0.0.0:7421
            - --log-format=json
          ports:
            - {name: grpc, containerPort: 7420}
            - {name: metrics, containerPort: 7421}
          # The kubelet's own gRPC probe has neither TLS nor a credential.
          readinessProbe:
            exec: &health
              command: [tunectl, health, "--server=unix:/tmp/tuner.sock"]
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            exec: *health
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        # SQLite needs a block device's locks, so do not choose an NFS class.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
