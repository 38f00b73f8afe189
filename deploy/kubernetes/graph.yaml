apiVersion: apps/v1
kind: Deployment
metadata:
  name: rumorwatch-graph
spec:
  selector:
    matchLabels: {app: rumorwatch, role: graph}
  template:
    metadata:
      labels: {app: rumorwatch, role: graph}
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
          image: rumorwatch:cpu
          args: [worker, --role, graph]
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
          resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 6Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
# Needs an adapter, such as prometheus-adapter, that serves rumorwatch_lag_records as a pod metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rumorwatch-graph
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rumorwatch-graph}
  minReplicas: 1
  maxReplicas: 12 # one for each partition
  metrics:
    - type: Pods
      pods:
        metric:
          name: rumorwatch_lag_records
          selector:
            matchLabels: {topic: tweets.raw}
        target: {type: AverageValue, averageValue: 50k}
    - type: Pods
      pods:
        metric:
          name: rumorwatch_lag_records
          selector:
            matchLabels: {topic: rumorwatch-mail}
        target: {type: AverageValue, averageValue: "200"} # a record packs many posts
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900} # each change is a rebalance
