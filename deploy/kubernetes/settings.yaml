# Every option of `rumorwatch worker` can go here. Put RUMORWATCH_SASL_PASSWORD in a Secret of the
# same name. A change of --min-posts, --checkpoints, a timer or --include-text needs all graph pods
# to restart together: see docs/deploying.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: rumorwatch
data:
  RUMORWATCH_BROKER: kafka:9092
  RUMORWATCH_PARTITIONS: "12"
