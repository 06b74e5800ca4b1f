# docs/docker.md explains this file.

x-mynah: &mynah
  restart: unless-stopped
  stop_grace_period: 1m
  read_only: true
  # Root only until the image's `mynah` command has become the owner of ./config.
  user: "0"
  cap_drop: [ALL]
  cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETPCAP, SETUID]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
  depends_on:
    postgres:
      condition: service_healthy
      required: false

services:
  # On SQLite, unless MYNAH_POSTGRES_PASSWORD is set: then it is the scheduler of the postgres
  # profile. A separate scheduler service would run beside this one, and both would post.
  bot:
    <<: *mynah
    build:
      context: .
      args:
        EXTRAS: ${MYNAH_POSTGRES_PASSWORD:+postgres}
    environment:
      MYNAH_DATABASE_URL: ${MYNAH_POSTGRES_PASSWORD:+postgresql://mynah@postgres/mynah}
      PGPASSWORD: ${MYNAH_POSTGRES_PASSWORD:-}
    volumes:
      - data:/data
      - ./config:/config
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *mynah
    profiles: [postgres]
    build:
      context: .
      args:
        EXTRAS: postgres
    command: [worker]
    environment:
      MYNAH_DATABASE_URL: postgresql://mynah@postgres/mynah
      PGPASSWORD: ${MYNAH_POSTGRES_PASSWORD:-}
    # Each worker caches the index in an anonymous /data volume of its own.
    volumes:
      - ./config:/config:ro
    # The image's check is the scheduler's.
    healthcheck:
      disable: true

  postgres:
    profiles: [postgres]
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mynah
      # PostgreSQL refuses to start while this is empty.
      POSTGRES_PASSWORD: ${MYNAH_POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mynah]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
