# Needs a PostgreSQL, and the secret that docs/operations.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wavegate
resources: [namespace.yaml, server.yaml, worker.yaml]
images:
  # Set newName to the registry that holds the image of deploy/Dockerfile.
  - {name: wavegate, newTag: 0.2.0}
