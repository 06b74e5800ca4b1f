FROM python:3.11-slim-bookworm AS build
# "postgres" adds what MYNAH_DATABASE_URL=postgresql://… and `mynah worker` need.
ARG EXTRAS=""
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
RUN python -m venv --without-pip /opt/mynah \
    && python -m pip --python /opt/mynah/bin/python install --no-cache-dir --only-binary :all: ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --home-dir /data --no-create-home mynah \
    && install -d -o mynah -g mynah -m 700 /data /config
COPY --from=build /opt/mynah /opt/mynah
COPY docker/mynah /usr/local/bin/mynah
# /data is the one place that is always writable, even when the root file system is not.
ENV MYNAH_DATA_DIR=/data \
    MYNAH_CONFIG_DIR=/config \
    MYNAH_WEB=0.0.0.0:8080 \
    HOME=/data \
    TMPDIR=/data \
    PYTHONUNBUFFERED=1
USER 10001:10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=1m --timeout=30s --start-period=2m CMD ["mynah", "health"]
ENTRYPOINT ["mynah"]
CMD ["run"]
