# Scheduled editions on the GPUs of one machine, with NVIDIA driver 580 or later. docs/docker.md explains it.
name: longcounsel

x-service: &service
  restart: unless-stopped
  init: true
  security_opt: ["no-new-privileges:true"]

x-longcounsel: &longcounsel
  <<: *service
  build: {context: .., dockerfile: docker/Dockerfile}
  cap_drop: [ALL]

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: longcounsel
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in docker/.env}

services:
  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      start_period: 60s

  prefect:
    <<: *longcounsel
    # The app that `prefect server start` runs, with a header that stops its pages from loading logos from GitHub.
    entrypoint: [python, -m, uvicorn, --factory, "prefect.server.api.server:create_app", --host, 0.0.0.0]
    command:
      - --port
      - "4200"
      - --no-access-log
      - --header
      - "Content-Security-Policy:default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
    environment:
      # With itself as its proxy, the server uses its bundled catalogue of work pools and does not contact GitHub.
      https_proxy: http://127.0.0.1:4200
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD}
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set it in docker/.env}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200,http://localhost:4200
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
      # With its defaults the server falls behind a large run and drops task runs.
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: "500"
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL: "1"
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      start_period: 120s

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway asks for keys, so the rest stays on the container's own loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 120s

  bucket:
    <<: *longcounsel
    restart: "no"
    entrypoint:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        if not any(bucket["Name"] == "longcounsel" for bucket in s3.list_buckets().get("Buckets", [])):
            s3.create_bucket(Bucket="longcounsel")
    environment: &s3-client
      <<: *s3-keys
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_DEFAULT_REGION: us-east-1
      AWS_EC2_METADATA_DISABLED: "true"
    depends_on:
      s3: {condition: service_healthy}

  worker:
    <<: *longcounsel
    command: [schedule, "${CONFIG:-one-gpu}", --cron, "${CRON:?set it in docker/.env}", --out, "s3://longcounsel/editions"]
    environment:
      <<: *s3-client
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      HF_TOKEN: ${HF_TOKEN:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    volumes: ["home:/home/longcounsel", "./inputs:/inputs:ro"]
    shm_size: 16gb # for Ray's object store, and for vLLM across GPUs
    stop_grace_period: 90s
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
    depends_on:
      prefect: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

volumes:
  postgres:
  s3:
  home:
