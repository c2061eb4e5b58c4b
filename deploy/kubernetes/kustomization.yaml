# `kubectl apply -k deploy/kubernetes`. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tuner
resources: [namespace.yaml, server.yaml, worker.yaml]
# Set each newName to where you pushed that image.
images:
  - {name: tuner-server, newName: registry.example.com/tuner-server}
  - {name: tuner-worker-rocm, newName: registry.example.com/tuner-worker-rocm}
