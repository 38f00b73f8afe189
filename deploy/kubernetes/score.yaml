apiVersion: apps/v1
kind: Deployment
metadata:
  name: rumorwatch-score
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # a new pod may need the old one's GPU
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
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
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
            timeoutSeconds: 10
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
# A scorer reads only requests, so its lag is cascades that wait. See ../prometheus/adapter.yml.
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
        metric: {name: rumorwatch_lag_records}
        target: {type: AverageValue, averageValue: 2k}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900} # each change is a rebalance
