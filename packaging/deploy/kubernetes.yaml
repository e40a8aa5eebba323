# Two replicas with a GPU each. Clients in the namespace balance over them with --server dns:vexform:50051.
#
# Kubernetes' gRPC probes speak no TLS, so the server is --insecure, and the NetworkPolicy is what guards it:
# only pods with the label vexform-client: "true" may call. That needs a network plugin that enforces policies.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vexform
spec:
  replicas: 2
  selector:
    matchLabels: {app: vexform}
  template:
    metadata:
      labels: {app: vexform}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      containers:
        - name: server
          image: vexform
          imagePullPolicy: IfNotPresent
          args: [--listen, "0.0.0.0:50051", --metrics, "0.0.0.0:9090", --insecure, --backend, cuda, --resident-bytes, 2GiB]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 5
          livenessProbe:
            grpc: {port: 50051}
            initialDelaySeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 6Gi, nvidia.com/gpu: "1"}
            limits: {memory: 6Gi, nvidia.com/gpu: "1"}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: vexform
spec:
  clusterIP: None
  selector: {app: vexform}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: metrics, port: 9090}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vexform
spec:
  podSelector:
    matchLabels: {app: vexform}
  ingress:
    - from:
        - podSelector:
            matchLabels: {vexform-client: "true"}
    - ports:  # Metrics are open to any scraper.
        - port: 9090
