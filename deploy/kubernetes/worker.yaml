apiVersion: apps/v1
kind: Deployment
metadata:
  name: wavegate-worker
spec:
  selector:
    matchLabels: {app: wavegate-worker}
  template:
    metadata:
      labels: {app: wavegate-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: wavegate
          # A pod sees all of its node's cores, so the count is given.
          args: [worker, --server=wavegate:8471, --no-tls, --token-file=/secrets/worker-token, --workers=1]
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: downloads, mountPath: /tmp}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: downloads
          emptyDir: {sizeLimit: 8Gi}
        - name: secrets
          secret:
            secretName: wavegate
            items: [{key: worker-token, path: worker-token}]
---
# Needs an adapter that serves this rule of deploy/prometheus/rules.yml as an external metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wavegate-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wavegate-worker}
  minReplicas: 1
  maxReplicas: 50
  metrics:
    - type: External
      external:
        metric: {name: "wavegate:tasks_unfinished:max"}
        target: {type: AverageValue, averageValue: "4"}
---
# Workers reach the servers and DNS, and nothing reaches them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: wavegate-worker
spec:
  podSelector:
    matchLabels: {app: wavegate-worker}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app: wavegate-server}
      ports: [{port: 8471}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
