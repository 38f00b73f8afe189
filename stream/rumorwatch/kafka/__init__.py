"""The pipeline on Kafka: the Faust application, its topics and state, and a local broker."""
