apiVersion: apps/v1
kind: Deployment
metadata:
  name: rumorwatch-score
spec:
  selector:
    matchLabels: {app: rumorwatch, role: score}
  template:
    metadata:
      labels: {app: rumorwatch, role: score}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      enableServiceLinks: false # their variables would be read as options
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: rumorwatch:cuda
          args: [worker, --role, score, --device, cuda]
          env: [{name: OMP_NUM_THREADS, value: "2"}] # torch would count the node's cores
          envFrom:
            - configMapRef: {name: rumorwatch}
            - secretRef: {name: rumorwatch, optional: true}
          ports: [{name: metrics, containerPort: 9464}]
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
          resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 8Gi, nvidia.com/gpu: 1}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
# Needs an adapter, such as prometheus-adapter, that serves rumorwatch_lag_records as a pod metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rumorwatch-score
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rumorwatch-score}
  minReplicas: 1
  maxReplicas: 12 # one for each partition
  metrics:
    - type: Pods
      pods:
        metric:
          name: rumorwatch_lag_records
          selector:
            matchLabels: {topic: rumorwatch-requests}
        target: {type: AverageValue, averageValue: 2k}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900} # each change is a rebalance
