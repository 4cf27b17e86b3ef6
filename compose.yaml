name: evolvenav

x-server: &server
  build:
    context: .
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  backend:
    <<: *server
    command: serve --no-page --host 0.0.0.0 --port 8000 --public --key-file /key/key --allow-host backend
    environment:
      EVOLVENAV_DATABASE: postgresql://postgres@/evolvenav?host=/run/postgresql
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["socket:/run/postgresql", "data:/data", "cache:/cache", "key:/key"]
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/health'); assert c.getresponse().status == 200"]
      interval: 5s
      start_period: 15m # the first start fetches the models

  frontend:
    <<: *server
    command: ui --api http://backend:8000 --host 0.0.0.0 --port 7860 --public --key-file /key/key --allow-host localhost
    ports: ["127.0.0.1:7860:7860"]
    volumes: ["key:/key:ro"]
    depends_on:
      backend: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:7860'); c.request('GET', '/api/health'); assert c.getresponse().status == 200"]
      interval: 5s
      start_period: 1m

  # It has no network, so it needs no password: only the backend has its socket.
  database:
    image: postgres:17-bookworm
    user: postgres
    network_mode: none
    restart: unless-stopped
    environment:
      POSTGRES_DB: evolvenav
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["socket:/run/postgresql", "runs:/var/lib/postgresql/data"]
    healthcheck: # over TCP, which the temporary server that sets up a new volume does not answer
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      start_period: 1m

volumes:
  runs:
  data:
  cache:
  key:
  socket:
