apiVersion: apps/v1
kind: Deployment
metadata:
  name: wavegate-server
spec:
  replicas: 2
  selector:
    matchLabels: {app: wavegate-server}
  template:
    metadata:
      labels: {app: wavegate-server}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8470"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: wavegate
          args:
            - serve
            - --http=0.0.0.0:8470
            - --grpc=0.0.0.0:8471
            # TLS is the ingress's, or the service mesh's.
            - --behind-tls-proxy
            - --workers=0
            - --admin-token-file=/secrets/admin-token
            - --worker-token-file=/secrets/worker-token
            # Within the memory of a worker's pod.
            - --max-engine-bytes=6GiB
          env:
            - name: WAVEGATE_DATABASE
              valueFrom:
                secretKeyRef: {name: wavegate, key: database}
          ports:
            - {name: http, containerPort: 8470}
            - {name: grpc, containerPort: 8471}
          # Migrations run before it listens.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: secrets
          secret: {secretName: wavegate}
---
apiVersion: v1
kind: Service
metadata:
  name: wavegate
spec:
  selector: {app: wavegate-server}
  ports:
    - {name: http, port: 8470, targetPort: http}
    - {name: grpc, port: 8471, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wavegate-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: wavegate-server}
