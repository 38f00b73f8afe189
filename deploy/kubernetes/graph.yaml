apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rumorwatch-graph
spec:
  serviceName: rumorwatch-graph
  podManagementPolicy: Parallel # or each pod would wait for the one before it to read its state
  minReadySeconds: 60
  # A volume is only a cache, and no erasure would reach the posts on one that is left behind.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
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
        fsGroup: 10001 # a new volume belongs to root
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: rumorwatch:graph
          args: [worker, --role, graph]
          envFrom:
            - configMapRef: {name: rumorwatch}
            - secretRef: {name: rumorwatch, optional: true}
          ports: [{name: metrics, containerPort: 9464}]
          volumeMounts: [{name: state, mountPath: /var/lib/rumorwatch}]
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
          # Half as much again as --memory, for the kernel's cache of the state's files.
          resources: {requests: {cpu: "1", memory: 1500M}, limits: {memory: 1500M}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: rumorwatch-graph
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a pod that is reading its state still has metrics
  selector: {app: rumorwatch, role: graph}
  ports: [{name: metrics, port: 9464}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rumorwatch-graph
spec:
  maxUnavailable: 1 # a volume has room for one other pod's shards
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: rumorwatch, role: graph}
---
# It runs as many pods as the most demanding metric asks for. See ../prometheus/adapter.yml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rumorwatch-graph
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: rumorwatch-graph}
  minReplicas: 2 # a StatefulSet does not replace a pod on a node that has gone silent
  maxReplicas: 12 # one for each partition
  metrics:
    - type: Pods
      pods:
        metric: {name: rumorwatch_lag_posts}
        target: {type: AverageValue, averageValue: 200k}
    # The floor that the state sets. A volume must hold this twice over while another pod is down,
    # and twice that during compaction.
    - type: Pods
      pods:
        metric:
          name: rumorwatch_state_bytes
          selector:
            matchLabels: {place: disk}
        target: {type: AverageValue, averageValue: 20G}
    # The floor that the stream sets: pods that only just keep up have no lag.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  # Moving a shard makes lag of its own, which must not set off the next move.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 2, periodSeconds: 1800}]
    scaleDown:
      stabilizationWindowSeconds: 3600
      policies: [{type: Pods, value: 1, periodSeconds: 1800}]
