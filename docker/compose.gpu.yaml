# docker compose -f compose.yaml -f docker/compose.gpu.yaml up
services:
  backend:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
