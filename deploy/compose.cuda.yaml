# Add to compose.yaml, with a second -f, to score on a GPU.
services:
  score:
    build: {target: cuda}
    command: [worker, --role, score, --device, cuda]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
